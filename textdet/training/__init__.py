"""Everything that `textdet train` needs. Only this package imports torch."""
