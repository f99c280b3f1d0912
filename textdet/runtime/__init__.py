"""What the algorithms run on: networks, model folders, kernels, tables and files."""
