"""Text recognition: from the lines that a detector found to what they say."""
