"""Where things are: the workspace, its configuration, and lessonlab's own folders."""
