"""Track files and the other formats, chosen by the end of the name."""
