"""An index of the text in many videos: building it, searching it, and a page to browse it."""
