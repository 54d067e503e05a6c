- id: lessonlab-check
  name: lessonlab ci
  description: Check the lessons and their hook, and run the scenarios
  entry: lessonlab ci
  language: python
  pass_filenames: false
  always_run: true
