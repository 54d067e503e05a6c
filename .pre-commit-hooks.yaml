- id: lessonlab-check
  name: lessonlab check
  description: Find lessons that will not do what their author meant
  entry: lessonlab check
  language: python
  pass_filenames: false
  files: (\.mdc?|index\.json|gptme\.toml|scenarios/.*\.ya?ml)$
