"""Many videos into one folder, over this machine's cores or a cluster."""
