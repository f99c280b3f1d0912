"""The methods `crf` and `cluster`, as their papers describe them."""
