# These scenarios are model-written and model-labelled.
- id: commit-with-nothing-staged
  name: A commit with nothing staged
  session_text: I edited the parser and ran git commit, but it only says "no changes added to commit".
  expected_lessons: [git/stage-before-commit.md]
  tags: [git]

- id: hotfix-beside-refactor
  name: A hotfix beside unfinished work
  session_text: Leave the refactor as it is. Use git worktree add to start the login hotfix from main.
  expected_lessons: [git/worktree-per-task.md]
  tags: [git]

- id: reword-commit-subject
  name: A subject that the lint rejects
  session_text: The lint rejects "fixed stuff". Reword it in conventional commit format.
  expected_lessons: [git/commit-message-format.md]
  tags: [git]

- id: push-rejected-after-rebase
  name: A push rejected after a rebase
  session_text: After the rebase, git push is rejected as non-fast-forward. Get my branch up there.
  expected_lessons: [git/force-with-lease.md]
  tags: [git]

- id: conflict-in-settings
  name: A conflict while merging main
  session_text: |
    git merge origin/main stopped with this:
    CONFLICT (content): Merge conflict in src/settings.py
  expected_lessons: [git/resolve-conflicts-by-reading.md]
  tags: [git]

- id: fix-on-a-tag
  name: Work on top of a tag
  session_text: git status says "HEAD detached at v1.4.0", and I want to keep the fix I made here.
  expected_lessons: [git/leave-detached-head.md]
  tags: [git]

- id: formatter-rejects-commit
  name: A hook that rewrites files
  session_text: Every git commit fails with "files were modified by this hook". Should I pass --no-verify?
  expected_lessons: [git/fix-failing-hooks.md]
  tags: [git]
