- id: kiln-aacb9f85
  name: 'Judged hit: door'
  session_text: open the kiln door now
  expected_lessons:
  - lessons/kiln.md
  partial: true
  tags:
  - judged
- id: kiln-90090d32
  name: 'Judged hit: door'
  session_text: shut the front door
  forbidden_lessons:
  - lessons/kiln.md
  partial: true
  tags:
  - judged
