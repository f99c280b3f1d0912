"""Hiding text. One frame that shows it is a leak, so everything here covers too much before too little."""
