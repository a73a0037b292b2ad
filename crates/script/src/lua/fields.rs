//! The fields of tables, by name.

use super::{Result, Scalar, Slot, Stack};

impl Stack<'_> {
    /// Pushes `table[name]`.
    #[inline]
    pub(crate) fn push_field(&mut self, table: Slot, name: &str) -> Result<Slot> {
        self.push(name)?;
        self.look_up(table)
    }

    /// Pops a value into `table[name]`.
    pub(crate) fn set_field(&mut self, table: Slot, name: &str) -> Result {
        let value = self.top();
        self.push(name)?;
        self.move_top_to(value);
        self.set(table)
    }

    /// Pushes the table `{[name] = value}`.
    pub(crate) fn push_wrapped<'s>(&mut self, name: &str, value: impl Into<Scalar<'s>>) -> Result {
        let table = self.push_table(0)?;
        self.push(name)?;
        self.push(value)?;
        self.set(table)
    }
}
