# These scenarios are model-written and model-labelled.
- id: system-pip-refuses
  name: An install into the system interpreter
  session_text: 'Installing the project stops with "error: externally-managed-environment". Get it running.'
  expected_lessons: [python/use-virtualenv.md]
  tags: [python]

- id: fresh-install-differs
  name: Versions that drift between installs
  session_text: Each deploy gets different library versions. Pin them in requirements.txt.
  expected_lessons: [python/pin-dependencies.md]
  tags: [python]

- id: csv-fails-on-windows
  name: A decoding error in the importer
  session_text: |
    The importer is skipping the customer file on Windows. Its log says:
    UnicodeDecodeError: 'charmap' codec can't decode byte 0x9d in position 412
  expected_lessons: [python/explicit-encoding.md]
  forbidden_lessons: [python/pin-dependencies.md]
  tags: [python]

- id: expiry-bug-report
  name: A reported crash in a date comparison
  session_text: |
    A bug report says that renewing a trial crashes with:
    TypeError: can't compare offset-naive and offset-aware datetimes
  expected_lessons: [python/timezone-aware-datetimes.md, testing/reproduce-before-fixing.md]
  tags: [python, testing]

- id: two-failures-in-a-long-suite
  name: Two failures in a long suite
  session_text: Two of 900 tests fail and the suite is slow. Fix them, and rerun the tests as you go.
  expected_lessons: [testing/rerun-only-failures.md]
  tags: [testing]

- id: queue-test-comes-and-goes
  name: A test that fails now and then
  session_text: test_drains_queue fails intermittently, about one run in ten, with no change to the code.
  expected_lessons: [testing/find-the-cause-of-flakes.md]
  tags: [testing]

- id: mock-never-called
  name: A mock that misses its call
  session_text: I wrapped the test in mock.patch("shop.mail.send"), yet it still sends a real message.
  expected_lessons: [testing/patch-where-used.md]
  tags: [testing]
