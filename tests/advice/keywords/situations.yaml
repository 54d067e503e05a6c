# Model-written, model-labelled situations for some bundled lessons. No weight was fitted on them.
git/force-with-lease.md:
  - "! [rejected] main -> main (non-fast-forward). I'll just use git push --force."
  - The push was rejected after my rebase. Should I force it?
  - Updates were rejected because the remote contains work that you do not have locally.
  - I amended the last commit, so I need git push --force on this branch.
git/leave-detached-head.md:
  - You are in 'detached HEAD' state. You can look around and make experimental changes.
  - git status says HEAD detached at v2.1, and I have two commits here.
  - I checked out a tag and fixed the bug there. How do I keep the commit?
  - "Warning: you are leaving 1 commit behind, not connected to any of your branches."
git/recover-with-reflog.md:
  - I ran git reset --hard and my last three commits are gone.
  - The commits vanished after the rebase. I'll write them again.
  - I deleted the branch by mistake. Can the reflog bring it back?
  - After git reset --hard HEAD~2 yesterday's work is lost.
git/resolve-conflicts-by-reading.md:
  - "CONFLICT (content): Merge conflict in src/app.py"
  - Automatic merge failed; fix conflicts and then commit the result.
  - There is a merge conflict in the lock file. I'll take git checkout --theirs for everything.
  - The rebase stopped, and the file is full of conflict markers.
git/fix-failing-hooks.md:
  - The pre-commit hook failed again. I'll commit with --no-verify.
  - "ruff....Failed - hook id: ruff - files were modified by this hook"
  - The hook rejects my commit over a type error. Can I skip it?
  - git commit --no-verify -m "Get past the checks"
python/await-coroutines.md:
  - "RuntimeWarning: coroutine 'fetch' was never awaited"
  - "TypeError: 'coroutine' object is not subscriptable"
  - I call the async def from the handler, and nothing happens.
  - The log prints a coroutine object instead of the user, and says it was never awaited.
python/break-circular-imports.md:
  - "ImportError: cannot import name 'User' from partially initialized module 'models'"
  - There's a circular import between orders and billing.
  - These two modules import each other, so I'll move the import into the function.
  - "AttributeError: partially initialized module 'app' (most likely due to a circular import)"
python/explicit-encoding.md:
  - "UnicodeDecodeError: 'charmap' codec can't decode byte 0x9d"
  - The accents are garbled on Windows only, when I open the CSV.
  - I'll pass errors="ignore" so that the file reads.
  - "UnicodeDecodeError: 'utf-8' codec can't decode byte 0xe9 in position 3"
python/timezone-aware-datetimes.md:
  - "TypeError: can't compare offset-naive and offset-aware datetimes"
  - I store datetime.now() and the reminders come an hour late in summer.
  - "DeprecationWarning: datetime.utcnow() is deprecated"
  - "TypeError: can't subtract offset-naive and offset-aware datetimes"
shell/find-the-port-owner.md:
  - "OSError: [Errno 98] Address already in use"
  - "Error: listen EADDRINUSE: address already in use :::3000"
  - Something is holding port 8080. I'll kill every node process.
  - Bind for 0.0.0.0:5432 failed, the port is already allocated.
shell/measure-before-freeing-disk.md:
  - "write error: No space left on device"
  - The disk is full. I'll delete everything under the data folder.
  - df -h shows 100% on the root volume.
  - The image build died with no space left on device.
testing/find-the-cause-of-flakes.md:
  - This test is flaky, so I'll add a sleep.
  - It fails one run in ten in CI and passes on a rerun.
  - An intermittent failure in test_upload. Shall I mark it flaky and retry?
  - The test passes alone and fails with the whole suite.
web/fix-cors-on-the-server.md:
  - "Blocked by CORS policy: No 'Access-Control-Allow-Origin' header is present."
  - "I'll set mode: 'no-cors' on the fetch."
  - The preflight request gets a 405 from our API.
  - curl works, but the browser shows a CORS error.
web/keep-tls-verification.md:
  - "SSL: CERTIFICATE_VERIFY_FAILED certificate verify failed: unable to get local issuer"
  - I'll pass verify=False for now.
  - The staging host has a self-signed certificate, so I'll use curl -k.
  - "curl: (60) SSL certificate problem: unable to get local issuer certificate"
web/respect-rate-limits.md:
  - HTTP 429 Too Many Requests. Retrying at once.
  - API rate limit exceeded for this token.
  - The scraper gets throttled after fifty calls.
  - The response has Retry-After 30, because we hit the rate limit.
none:
  - git push went through, and the branch is up to date.
  - The merge was clean, and the tests pass.
  - The server is listening on port 8000.
  - Import the CSV and print the first row of the file.
  - The test fails every time, with the wrong total in the error.
  - Renew the certificate of the first-aid course.
  - Commit the change to the module, and open the request in the browser.
  - The hook passed. There is plenty of space on the disk.
