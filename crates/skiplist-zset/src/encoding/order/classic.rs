//! Pugh's skiplist, with a span on each link so that a search also counts.
//!
//! ```text
//! level 2   head -------------4-------------> d -----2-----> end
//! level 1   head -----2-----> b -----2------> d -----2-----> end
//! level 0   head <--> a <---> b <---> c <---> d <---> e ---> end
//! ```
//!
//! The head has position 0, the entry of rank `r` has `r + 1`, and the end comes after the last.

use alloc::boxed::Box;
use alloc::vec;
use core::slice;

use rand::rngs::Xoshiro128PlusPlus;
use rand::{Rng, SeedableRng};

use pack::prefetch;

use super::pool::{NIL, Pool};
use super::{Item, Resume};
use crate::encoding::arena::{Arena, Handle};
use crate::encoding::{Boundary, Key};
use crate::error::ensure;
use crate::walk::Run;
use crate::{Config, LevelProbability};

/// At most half of the nodes of each level reach the next, so this is enough for 2^32.
const MAX_HEIGHT: usize = 32;
const HEAD: u32 = 0;

#[derive(Clone, Copy)]
struct Link {
    to: u32,
    span: u32,
}

#[derive(Clone)]
struct Node {
    word: u64,
    item: Item,
    previous: u32,
    /// The link of level 0, whose span is always 1.
    next: u32,
    upper: Box<[Link]>,
}

impl Node {
    fn new(word: u64, handle: Handle, height: usize) -> Self {
        let upper = vec![Link { to: NIL, span: 1 }; height - 1].into();
        Self { word, item: Item::new(handle), previous: NIL, next: NIL, upper }
    }

    /// Whether the node lies before `boundary`. Reads its record only if its word does not decide.
    #[inline]
    fn is_before(&self, arena: &Arena, boundary: Boundary<'_>) -> bool {
        match boundary {
            Boundary::Before(own) if self.word != own.word => self.word < own.word,
            Boundary::Before(own) if own.member.is_empty() => false,
            _ => boundary.is_after(arena.key(self.item.handle)),
        }
    }

    fn height(&self) -> usize {
        self.upper.len() + 1
    }

    #[inline]
    fn link(&self, level: usize) -> Link {
        if level == 0 { Link { to: self.next, span: 1 } } else { self.upper[level - 1] }
    }

    #[inline]
    fn set_link(&mut self, level: usize, link: Link) {
        if level == 0 { self.next = link.to } else { self.upper[level - 1] = link }
    }
}

/// On each level, the last node that a search passed and its position.
struct SearchPath([(u32, u32); MAX_HEIGHT]);

#[derive(Clone)]
pub(crate) struct Classic {
    nodes: Pool<Node>,
    /// The levels in use. The head's links above them are not kept current.
    height: usize,
    len: u32,
    upper_links: usize,
    probability: LevelProbability,
    rng: Xoshiro128PlusPlus,
}

impl Classic {
    pub(super) fn build(arena: &Arena, sorted: &[Handle], config: Config) -> Self {
        let mut nodes = Pool::new();
        nodes.push(Node::new(0, Handle::NONE, MAX_HEIGHT));
        let rng = Xoshiro128PlusPlus::seed_from_u64(config.seed.into());
        let (upper_links, probability) = (MAX_HEIGHT - 1, config.level_probability);
        let mut list = Self { nodes, height: 1, len: 0, upper_links, probability, rng };
        let mut last = SearchPath([(HEAD, 0); MAX_HEIGHT]);
        for &handle in sorted {
            let id = list.new_node(arena.word(handle), handle);
            list.link(&last, id);
            last.0[..list.nodes[id].height()].fill((id, list.len));
        }
        list
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.nodes.heap_bytes() + self.upper_links * size_of::<Link>()
    }

    pub(super) fn insert(&mut self, arena: &Arena, handle: Handle, key: Key<'_>) {
        let id = self.new_node(key.word, handle);
        self.link(&self.path_to(arena, handle), id);
    }

    pub(super) fn remove(&mut self, arena: &Arena, handle: Handle) {
        let id = self.unlink(&self.path_to(arena, handle));
        self.release(arena, id);
    }

    pub(super) fn remove_at(&mut self, arena: &Arena, rank: usize) -> Handle {
        let id = self.unlink(&self.search(|_, position| position as usize <= rank));
        self.release(arena, id)
    }

    pub(super) fn rescore(&mut self, arena: &mut Arena, handle: Handle, word: u64) {
        let id = self.unlink(&self.path_to(arena, handle));
        arena.set_word(handle, word);
        self.nodes[id].word = word;
        self.link(&self.path_to(arena, handle), id);
    }

    pub(super) fn replace(&mut self, arena: &Arena, old: Handle, new: Handle) {
        let id = self.nodes[self.path_to(arena, old).0[0].0].next;
        self.nodes[id].item.handle = new;
    }

    pub(super) fn rank(&self, arena: &Arena, handle: Handle) -> usize {
        self.path_to(arena, handle).0[0].1 as usize
    }

    pub(super) fn count_before(&self, arena: &Arena, boundary: Boundary<'_>) -> usize {
        self.search(|node, _| node.is_before(arena, boundary)).0[0].1 as usize
    }

    pub(super) fn get(&self, rank: usize) -> Handle {
        self.node_at(rank, Resume(HEAD)).item.handle
    }

    pub(super) fn run_from(&self, rank: usize, known: Resume) -> Run<'_, Item, Resume> {
        let node = self.node_at(rank, known);
        self.run(node, node.next)
    }

    pub(super) fn run_to(&self, rank: usize, known: Resume) -> Run<'_, Item, Resume> {
        let node = self.node_at(rank, known);
        self.run(node, node.previous)
    }

    fn run<'a>(&self, node: &'a Node, following: u32) -> Run<'a, Item, Resume> {
        if following != NIL {
            prefetch::whole(&self.nodes[following]);
        }
        (slice::from_ref(&node.item), Resume(following))
    }

    /// The node of `rank`, whose id is searched for unless it is known.
    fn node_at(&self, rank: usize, Resume(known): Resume) -> &Node {
        let search = || self.search(|_, position| position as usize <= rank + 1).0[0].0;
        &self.nodes[if known == HEAD { search() } else { known }]
    }

    /// Goes right on each level while `passes` the next node at its position, and then down.
    #[inline]
    fn search(&self, passes: impl Fn(&Node, u32) -> bool) -> SearchPath {
        let mut path = SearchPath([(HEAD, 0); MAX_HEIGHT]);
        let (mut id, mut node, mut position) = (HEAD, &self.nodes[HEAD], 0);
        let mut stop = NIL;
        for level in (0..self.height).rev() {
            loop {
                let Link { to, span } = node.link(level);
                if to == stop || !passes(&self.nodes[to], position + span) {
                    stop = to;
                    break;
                }
                (id, node, position) = (to, &self.nodes[to], position + span);
            }
            path.0[level] = (id, position);
        }
        path
    }

    /// The path to just before the place of a record.
    fn path_to(&self, arena: &Arena, handle: Handle) -> SearchPath {
        let boundary = Boundary::Before(arena.key(handle));
        self.search(|node, _| node.is_before(arena, boundary))
    }

    fn new_node(&mut self, word: u64, handle: Handle) -> u32 {
        let rises = self.rng.next_u32().trailing_zeros() / self.probability.one_in().ilog2();
        let height = MAX_HEIGHT.min(rises as usize + 1);
        self.upper_links += height - 1;
        self.nodes.push(Node::new(word, handle, height))
    }

    fn link(&mut self, path: &SearchPath, id: u32) {
        let height = self.nodes[id].height();
        while self.height < height {
            self.nodes[HEAD].set_link(self.height, Link { to: NIL, span: self.len + 1 });
            self.height += 1;
        }
        let (previous, rank) = path.0[0];
        for (level, &(left, position)) in path.0[..self.height].iter().enumerate() {
            let Link { to, span } = self.nodes[left].link(level);
            if level < height {
                let between = rank - position;
                self.nodes[id].set_link(level, Link { to, span: span - between });
                self.nodes[left].set_link(level, Link { to: id, span: between + 1 });
            } else {
                self.nodes[left].set_link(level, Link { to, span: span + 1 });
            }
        }
        self.nodes[id].previous = previous;
        self.set_previous(self.nodes[id].next, id);
        self.len += 1;
    }

    /// Takes the node after the path out of every level, and returns it.
    fn unlink(&mut self, path: &SearchPath) -> u32 {
        let id = self.nodes[path.0[0].0].next;
        for (level, &(left, _)) in path.0[..self.height].iter().enumerate() {
            let mut link = self.nodes[left].link(level);
            if link.to == id {
                let following = self.nodes[id].link(level);
                link = Link { to: following.to, span: link.span + following.span };
            }
            link.span -= 1;
            self.nodes[left].set_link(level, link);
        }
        self.set_previous(self.nodes[id].next, path.0[0].0);
        while self.height > 1 && self.nodes[HEAD].link(self.height - 1).to == NIL {
            self.height -= 1;
        }
        self.len -= 1;
        id
    }

    fn set_previous(&mut self, id: u32, previous: u32) {
        if id != NIL {
            self.nodes[id].previous = previous;
        }
    }

    /// Frees an unlinked node, whose id passes to the last node of the pool.
    fn release(&mut self, arena: &Arena, id: u32) -> Handle {
        let last = self.nodes.last_id();
        if last != id {
            let Node { item, previous, next, .. } = self.nodes[last];
            let height = self.nodes[last].height();
            // Three nodes in four have one level, and need no search.
            if height > 1 {
                let path = self.path_to(arena, item.handle);
                for level in 1..height {
                    self.nodes[path.0[level].0].upper[level - 1].to = id;
                }
            }
            self.nodes[previous].next = id;
            self.set_previous(next, id);
        }
        let node = self.nodes.swap_remove(id);
        self.upper_links -= node.upper.len();
        node.item.handle
    }

    pub(super) fn check(&self, arena: &Arena, len: usize) -> Result<(), &'static str> {
        ensure(self.len as usize == len && self.nodes.len() == len + 1, "node count is wrong")?;
        let mut last = [(HEAD, 0); MAX_HEIGHT];
        let leads = |(left, from): (u32, u32), level, to, position| {
            let link = self.nodes[left].link(level);
            ensure(link.to == to && from + link.span == position, "a link or its span is wrong")
        };
        let mut upper_links = MAX_HEIGHT - 1;
        for position in 1..=self.len {
            let id = self.nodes[last[0].0].next;
            ensure(id != NIL, "the list ends early")?;
            let node = &self.nodes[id];
            ensure(node.previous == last[0].0, "a back link is wrong")?;
            ensure(node.word == arena.word(node.item.handle), "a node's word is stale")?;
            ensure(node.height() <= self.height, "a node is taller than the list")?;
            upper_links += node.upper.len();
            for (level, left) in last[..node.height()].iter_mut().enumerate() {
                leads(*left, level, id, position)?;
                *left = (id, position);
            }
        }
        ensure(upper_links == self.upper_links, "link count is wrong")?;
        (0..self.height).try_for_each(|level| leads(last[level], level, NIL, self.len + 1))
    }
}
