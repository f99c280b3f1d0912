"""Many videos, over this machine's cores or a cluster, in a run that a later run takes up where it stopped.

A command lists its inputs with `listing.list_videos`, and hands its work on one video to one of two calls:

- `folder.fill_folder`, if each video gets files of its own in an output folder. It takes their endings and the work,
  names the files, and passes over the videos that are finished. `run.process_archive` is the example to follow.
- `jobs.run_jobs`, if the command keeps the results itself, and so knows by itself what is finished.

Both give outcomes, which `stream.cli.terminal.run_archive` shows.
"""
