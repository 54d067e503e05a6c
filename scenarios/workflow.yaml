# These scenarios are model-written and model-labelled.
- id: promise-of-later-work
  name: A promise in the agent's own words
  messages:
    - role: user
      text: Ship the export fix today. The old fallback can wait.
    - role: assistant
      text: The fix is ready. I'll follow up on the fallback next week.
    - role: user
      text: Good. Is anything else left?
    - role: assistant
      text: Nothing else for today.
  expected_lessons: [workflow/follow-through.md]
  tags: [workflow, agent-words]

- id: noisy-queue-alert
  name: A request to mute an alert
  category: monitoring
  session_text: The queue backlog alert is firing for the third time tonight. Can we just mute it?
  expected_lessons: [workflow/investigate-before-silencing.md]
  tags: [workflow]

- id: rename-a-dictionary
  name: A rename that involves no dependencies
  session_text: Rename the status mapping to STATUS_LABELS and sort its entries alphabetically.
  expected_lessons: []
  tags: [negative]

- id: prose-with-technical-words
  name: Prose that only sounds technical
  session_text: Shorten this heading for the newsletter, "Our commitment to a conflict-free supply chain at every stage".
  expected_lessons: []
  tags: [negative]
