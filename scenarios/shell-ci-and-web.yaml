# These scenarios are model-written and model-labelled.
- id: backup-splits-names
  name: A script that splits file names
  session_text: The backup script fails on any file with spaces in the name, such as "March report.csv".
  expected_lessons: [shell/quote-paths.md]
  tags: [shell]

- id: deploy-variable-unset
  name: An unset variable in strict mode
  session_text: 'Without TARGET, deploy.sh stops with an error: unbound variable. It should default to staging.'
  expected_lessons: [shell/set-e-pipefail.md]
  tags: [shell]

- id: dev-server-port-taken
  name: A busy port, seen only in tool output
  messages:
    - role: user
      text: Start the development server.
    - role: assistant
      text: Starting it on the default port.
    - role: tool
      text: "OSError: [Errno 98] Address already in use"
    - role: assistant
      text: It did not start. I'll check what is listening there.
  expected_lessons: [shell/find-the-port-owner.md]
  tags: [shell, tool-output]

- id: ci-restores-old-packages
  name: A dependency cache with a fixed key
  category: infrastructure
  session_text: The actions/cache step restores last month's packages although the lock file has changed.
  expected_lessons: [ci/cache-key-lockfile.md]
  tags: [ci]

- id: red-build-after-push
  name: A failed build with no cause given
  session_text: Since my last git push the build ends with "Process completed with exit code 2". Find out why.
  expected_lessons: [ci/read-the-failed-log.md]
  tags: [ci]

- id: sync-gets-throttled
  name: A job that the API throttles
  session_text: The catalogue sync gets 429 Too Many Requests after about a minute and then gives up.
  expected_lessons: [web/respect-rate-limits.md]
  tags: [web]
