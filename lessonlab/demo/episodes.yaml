# Simulated, model-written episodes from which the demo sessions are assembled. No command here was run.
- category: code
  weight: 4
  prompt: Commit the parser fix.
  turns:
    - say: Committing the change.
      run: git commit -m "Handle empty input in the parser"
      fails: true
      output: |-
        On branch fix/parser
        Changes not staged for commit:
          modified:   src/parser.py
        no changes added to commit (use "git add" and/or "git commit -a")
    - say: Nothing was staged. Adding the file by name.
      run: git add src/parser.py && git commit -m "Handle empty input in the parser"
      output: |-
        [fix/parser 3f9a1c2] Handle empty input in the parser
         1 file changed, 4 insertions(+), 1 deletion(-)

- category: content
  weight: 3
  prompt: I wrote the upgrade guide, but the commit fails with "nothing added to commit". Sort it out.
  turns:
    - say: Checking the state of the tree.
      run: git status --short
      output: |-
        ?? docs/upgrade.md
    - say: The guide is a new file, so it has to be added first.
      run: git add docs/upgrade.md && git commit -m "Add the upgrade guide"
      output: |-
        [docs/upgrade 81be07d] Add the upgrade guide
         1 file changed, 64 insertions(+)
         create mode 100644 docs/upgrade.md

- category: code
  weight: 3
  prompt: Save the retry helper and its test on this branch.
  turns:
    - say: Committing the work.
      run: git commit -am "Add a retry helper"
      output: |-
        [feat/retry c42d9e0] Add a retry helper
         1 file changed, 22 insertions(+)
    - say: Only one file went in. Checking what was left out.
      run: git status --short
      output: |-
        ?? tests/test_retry.py
    - say: The test is new, so I am adding it to the same commit.
      run: git add tests/test_retry.py && git commit --amend --no-edit
      output: |-
        [feat/retry 5a70b13] Add a retry helper
         2 files changed, 53 insertions(+)

- category: infrastructure
  weight: 2
  prompt: I raised the worker count, but I get "no changes added to commit". Get it committed.
  turns:
    - say: Staging the values file and committing it.
      run: git add deploy/values.yaml && git commit -m "Run four workers"
      output: |-
        [ops/workers 9d1e6f4] Run four workers
         1 file changed, 1 insertion(+), 1 deletion(-)

- category: code
  weight: 2
  prompt: Login is failing in production. Start a hotfix without disturbing the refactor.
  turns:
    - say: I'll put the hotfix in a folder of its own.
      run: git worktree add -b fix/login ../app-login origin/main
      output: |-
        Preparing worktree (new branch 'fix/login')
        HEAD is now at 7c20e5b Release 1.5.0
    - say: Looking at recent changes to the login code.
      run: git -C ../app-login log --oneline -2 -- src/auth.py
      output: |-
        e81f3a9 Shorten the session lifetime
        20cc7d4 Move cookie settings to config

- category: code
  weight: 2
  prompt: Set up a second checkout of the release branch so that we can compare timings.
  turns:
    - say: Adding it next to this one.
      run: git worktree add ../app-release release/1.4
      output: |-
        Preparing worktree (checking out 'release/1.4')
        HEAD is now at b6d04a8 Release 1.4.2
    - say: Running the benchmark there.
      run: cd ../app-release && python benchmarks/export.py
      output: |-
        export, 10000 rows: 1.82 s

- category: code
  weight: 3
  prompt: Reword the last commit in conventional commit format.
  turns:
    - say: Reading the current subject.
      run: git log -1 --format=%s
      output: |-
        fixed export header
    - say: It has not been pushed, so I can amend it.
      run: 'git commit --amend -m "fix(export): keep the header row"'
      output: |-
        [fix/export 6e3b8d1] fix(export): keep the header row
         2 files changed, 9 insertions(+), 2 deletions(-)

- category: content
  weight: 3
  prompt: Commit the FAQ edits. This repository uses the conventional commit format.
  turns:
    - say: These are documentation changes, so the type is docs.
      run: 'git add docs/faq.md && git commit -m "docs(faq): explain refunds"'
      output: |-
        [docs/faq 0b57c9a] docs(faq): explain refunds
         1 file changed, 12 insertions(+), 3 deletions(-)

- category: code
  weight: 3
  prompt: I rebased the search branch. Push it.
  turns:
    - say: Pushing the branch.
      run: git push origin feat/search
      fails: true
      output: |2-
         ! [rejected]        feat/search -> feat/search (non-fast-forward)
    - say: Checking whether the remote has any change that the rebased branch lacks.
      run: git fetch -q && git log --oneline --cherry-pick --right-only HEAD...origin/feat/search | grep -c .
      output: |-
        0
    - say: It holds only the old copies of these commits.
      run: git push --force-with-lease --force-if-includes origin feat/search
      output: |2-
         + 4d8e2f1...a93c05e feat/search -> feat/search (forced update)

- category: code
  weight: 3
  prompt: Bring the billing branch up to date with main.
  turns:
    - say: Merging main into it.
      run: git merge origin/main
      fails: true
      output: |-
        Auto-merging src/settings.py
        CONFLICT (content): Merge conflict in src/settings.py
        Automatic merge failed; fix conflicts and then commit the result.
    - say: Reading what each side changed.
      run: git log --merge --oneline -- src/settings.py
      output: |-
        d27a6b0 Add the invoice prefix setting
        58f1c3e Read timeouts from the environment
    - say: The two changes are independent, so I kept both.
      run: pytest -q && git add src/settings.py && git commit --no-edit
      output: |-
        412 passed in 38.20s
        [feat/billing 1c9f7e2] Merge remote-tracking branch 'origin/main' into feat/billing

- category: infrastructure
  weight: 2
  prompt: Backport the health check fix to the version that is deployed.
  turns:
    - say: Checking where this checkout stands.
      run: git status
      output: |-
        HEAD detached at v1.4.0
        nothing to commit, working tree clean
    - say: I'll create a branch before taking the fix.
      run: git switch -c fix/1.4-health && git cherry-pick 92ab4f7
      output: |-
        Switched to a new branch 'fix/1.4-health'
        [fix/1.4-health e05d318] Return 503 until migrations finish

- category: code
  weight: 3
  prompt: Commit the changes to the report module.
  turns:
    - say: Staging and committing.
      run: git add src/report.py && git commit -m "Group report rows by month"
      fails: true
      output: |-
        ruff-format..............................................................Failed
        - hook id: ruff-format
        - files were modified by this hook
    - say: The formatter rewrapped two lines. Staging its edits.
      run: git add src/report.py && git commit -m "Group report rows by month"
      output: |-
        ruff-format..............................................................Passed
        [feat/report 74c1a5d] Group report rows by month

- category: infrastructure
  weight: 2
  prompt: Yesterday's image works and today's does not, with the same code. Pin the dependencies.
  turns:
    - say: Checking how they are declared.
      run: cat requirements.in
      output: |-
        flask
        sqlalchemy
        gunicorn
    - say: I capped SQLAlchemy at the version in yesterday's image. Now locking the rest.
      run: pip-compile -q -o requirements.txt requirements.in && git status --short
      output: |2-
         M requirements.in
        ?? requirements.txt

- category: code
  weight: 3
  prompt: Install the project and check that it imports.
  turns:
    - say: Installing it in editable mode.
      run: pip install -e .
      fails: true
      output: |-
        error: externally-managed-environment
    - say: That was the system interpreter. Creating an environment for the project.
      run: python3 -m venv .venv && .venv/bin/pip install -q -e . && .venv/bin/python -c 'import shop; print(shop.__version__)'
      output: |-
        1.5.0

- category: content
  weight: 2
  prompt: Build the documentation site.
  turns:
    - say: Running the build.
      run: python3 -m mkdocs build
      fails: true
      output: |-
        /usr/bin/python3: No module named mkdocs
    - say: The project has its own interpreter. Using that.
      run: .venv/bin/python -m mkdocs build
      output: |-
        INFO    -  Cleaning site directory
        INFO    -  Documentation built in 2.41 seconds

- category: content
  weight: 2
  prompt: Import the translated product descriptions.
  turns:
    - say: Running the importer.
      run: python scripts/import_copy.py copy/fr.csv
      fails: true
      output: |-
        UnicodeDecodeError: 'utf-8' codec can't decode byte 0xe9 in position 118: invalid continuation byte
    - say: Checking what the file really is.
      run: file copy/fr.csv
      output: |-
        copy/fr.csv: ISO-8859 text, with CRLF line terminators
    - say: It is a Western European spreadsheet export. Naming its encoding.
      run: python scripts/import_copy.py --encoding cp1252 copy/fr.csv
      output: |-
        Imported 240 descriptions

- category: code
  weight: 2
  prompt: Renewing a trial crashes with "can't compare offset-naive and offset-aware datetimes".
  turns:
    - say: Looking for the naive value.
      run: git grep -n utcnow src/
      output: |-
        src/trials.py:41:    if trial.ends_at < datetime.utcnow():
    - say: I replaced it with an aware time in UTC.
      run: pytest -q tests/test_trials.py
      output: |-
        14 passed in 0.62s

- category: code
  weight: 2
  prompt: The audit endpoint returns 200 but stores nothing.
  turns:
    - say: Running its tests to look for warnings.
      run: pytest -q tests/test_audit.py
      output: |-
        src/audit.py:27: RuntimeWarning: coroutine 'AuditLog.save' was never awaited
        6 passed, 1 warning in 0.48s
    - say: I added the missing await, and an assertion on the stored row.
      run: pytest -q tests/test_audit.py
      output: |-
        6 passed in 0.51s

- category: infrastructure
  weight: 4
  prompt: The backup script misses every file with spaces in the name.
  turns:
    - say: Checking the script.
      run: shellcheck -f gcc scripts/backup.sh
      output: |-
        scripts/backup.sh:14:6: note: Double quote to prevent globbing and word splitting. [SC2086]
    - say: I quoted the variable. Trying it on the sample folder.
      run: scripts/backup.sh samples build/backup
      output: |-
        Copied 18 of 18 files

- category: content
  weight: 3
  prompt: Resize the screenshots for the guide. They are under a path with spaces, "docs/Screen Shots".
  turns:
    - say: Resizing each image in place.
      run: for f in "docs/Screen Shots"/*.png; do mogrify -resize '1200>' "$f"; done; git diff --shortstat
      output: |2-
         7 files changed, 0 insertions(+), 0 deletions(-)

- category: monitoring
  weight: 3
  prompt: The weekly uptime report was not written. Its log says "ambiguous redirect".
  turns:
    - say: Finding the redirect.
      run: grep -n '> *\$' scripts/uptime-report.sh
      output: |-
        22:render_report > $out
    - say: The output name holds a space. I quoted it and am running the script again.
      run: scripts/uptime-report.sh
      output: |-
        Wrote reports/Week 11.md

- category: code
  weight: 2
  prompt: The build fails when the project is cloned into a path with spaces.
  turns:
    - say: Looking for unquoted uses of the root folder.
      run: git grep -n 'cd \$ROOT' scripts/
      output: |-
        scripts/build.sh:6:cd $ROOT
    - say: I quoted it. Checking the rest of the script.
      run: shellcheck scripts/build.sh && echo clean
      output: |-
        clean

- category: infrastructure
  weight: 2
  prompt: The release script reports success when the upload fails. Add set -euo pipefail and see what breaks.
  turns:
    - say: Strict mode is on. Trying a dry run.
      run: scripts/release.sh --dry-run
      output: |-
        scripts/release.sh: line 9: CHANNEL: unbound variable
    - say: That variable is optional, so I gave it a default.
      run: scripts/release.sh --dry-run
      output: |-
        Would upload shop-1.5.0.tar.gz to channel stable

- category: infrastructure
  weight: 2
  prompt: "The nightly deploy stops with an error: unbound variable. Find out which one."
  turns:
    - say: Reading the end of its log.
      run: tail -n 1 logs/deploy.log
      output: |-
        scripts/deploy.sh: line 12: TARGET: unbound variable
    - say: Looking for the change that introduced it.
      run: git log --oneline -1 -S TARGET -- scripts/deploy.sh
      output: |-
        a4e90c7 Choose the cluster from TARGET

- category: monitoring
  weight: 2
  prompt: The scheduled database check fails, though the same command works by hand.
  turns:
    - say: Reading what the scheduled run printed.
      run: tail -n 1 logs/db-check.log
      output: |-
        the input device is not a TTY
    - say: It asks for a terminal that cron does not have. Turning that off.
      run: docker compose exec -T db pg_isready
      output: |-
        /var/run/postgresql:5432 - accepting connections

- category: code
  weight: 3
  prompt: Start the development server.
  turns:
    - say: Starting it on the default port.
      run: python -m shop.server --port 8000
      fails: true
      output: |-
        OSError: [Errno 98] Address already in use
    - say: Checking what is listening there.
      run: lsof -nP -iTCP:8000 -sTCP:LISTEN
      output: |-
        COMMAND  PID USER FD  TYPE DEVICE SIZE/OFF NODE NAME
        mkdocs  4312 app  3u  IPv4  58214      0t0  TCP 127.0.0.1:8000 (LISTEN)
    - say: That is the docs preview, which I did not start. Using another port.
      run: python -m shop.server --port 8001
      output: |-
        Serving on http://127.0.0.1:8001

- category: monitoring
  weight: 3
  prompt: Disk usage on the build host has passed 90%. What is taking the space?
  turns:
    - say: Measuring the largest folders.
      run: du -xh -d 1 /var | sort -h | tail -n 3
      output: |-
        3.1G  /var/log
        61G   /var/lib
        65G   /var
    - say: Most of it is under /var/lib. Checking the container store.
      run: "docker system df --format '{{.Type}}: {{.Size}}, reclaimable {{.Reclaimable}}'"
      output: |-
        Images: 18.2GB, reclaimable 11.4GB (62%)
        Containers: 210MB, reclaimable 0B (0%)
        Local Volumes: 2.3GB, reclaimable 0B (0%)
        Build Cache: 39.6GB, reclaimable 39.6GB

- category: code
  weight: 4
  prompt: Fix the rounding in the tax calculation, then rerun the tests.
  turns:
    - say: I switched the calculation to Decimal. Running the suite.
      run: pytest -q
      fails: true
      output: |-
        =========================== short test summary info ============================
        FAILED tests/test_tax.py::test_half_cent - AssertionError: assert Decimal('0.12') == Decimal('0.13')
        1 failed, 411 passed in 39.04s
    - say: The invoices need half-up rounding. I set that mode.
      run: pytest -q --last-failed && pytest -q
      output: |-
        1 passed in 0.31s
        412 passed in 38.77s

- category: code
  weight: 3
  prompt: Three checkout tests broke on this branch. The suite is slow, so be economical.
  turns:
    - say: Looking at what the branch changed.
      run: git diff --stat main -- src/
      output: |2-
         src/cart.py | 11 ++++++-----
         1 file changed, 6 insertions(+), 5 deletions(-)
    - say: An argument was renamed but one caller was not. I updated it.
      run: pytest -q tests/test_checkout.py
      output: |-
        27 passed in 4.12s

- category: code
  weight: 3
  prompt: Pull main and rerun the tests.
  turns:
    - say: Updating the branch.
      run: git pull --ff-only
      output: |-
        Updating 7c20e5b..f3816ad
        Fast-forward
         src/orders.py | 8 +++++---
    - say: Running the suite.
      run: pytest -q
      output: |-
        415 passed in 40.15s

- category: infrastructure
  weight: 2
  prompt: Move the test database to PostgreSQL 16 and rerun the tests.
  turns:
    - say: I changed the image tag. Running the integration tests.
      run: docker compose up -d --wait db && pytest -q tests/integration
      fails: true
      output: |-
        =========================== short test summary info ============================
        FAILED tests/integration/test_schema.py::test_create - permission denied for schema public
        1 failed, 57 passed in 71.30s
    - say: Newer versions do not let every role create tables there. I added a grant to the fixture.
      run: pytest -q --last-failed tests/integration
      output: |-
        1 passed in 2.06s

- category: code
  weight: 3
  prompt: A bug report says that a discount code can be applied twice. Fix it.
  turns:
    - say: I wrote a test for the reported case first.
      run: pytest -q tests/test_discounts.py -k twice
      fails: true
      output: |-
        E       assert 80 == 90
        1 failed, 11 deselected in 0.22s
    - say: It fails as reported. The cart now ignores a code that it already holds.
      run: pytest -q tests/test_discounts.py
      output: |-
        12 passed in 0.35s
    - say: Committing the test with the fix.
      run: git add src/cart.py tests/test_discounts.py && git commit -m "Apply each discount code once"
      output: |-
        [fix/discount 2b6fd40] Apply each discount code once
         2 files changed, 17 insertions(+), 1 deletion(-)

- category: code
  weight: 2
  prompt: The queue test fails intermittently. Find out why.
  turns:
    - say: Repeating it until it fails.
      run: for i in $(seq 50); do pytest -q tests/test_queue.py > run.log || break; done; tail -n 2 run.log
      output: |-
        FAILED tests/test_queue.py::test_drains - assert 9 == 10
        1 failed, 4 passed in 0.58s
    - say: The test counts results before the worker ends, so it now joins the worker. I'll follow up on the other tests that sleep.
      run: for i in $(seq 50); do pytest -q tests/test_queue.py > run.log || break; done; tail -n 1 run.log
      output: |-
        5 passed in 0.49s

- category: code
  weight: 2
  prompt: Add a test that placing an order sends one confirmation.
  turns:
    - say: I wrote the test with a mock for the mailer.
      run: pytest -q tests/test_orders.py -k confirmation
      fails: true
      output: |-
        E       AssertionError: Expected 'send' to have been called once. Called 0 times.
        1 failed, 18 deselected in 0.40s
    - say: The orders module imports the function by name, so I moved the mock there.
      run: pytest -q tests/test_orders.py -k confirmation
      output: |-
        1 passed, 18 deselected in 0.19s

- category: content
  weight: 2
  prompt: Change the invoice footer to say "Payment is due in 30 days", and update the snapshots.
  turns:
    - say: The wording is changed. Regenerating the invoice snapshots only.
      run: pytest -q tests/test_invoice.py --snapshot-update
      output: |-
        2 snapshots updated.
        5 passed in 0.44s
    - say: Checking that the footer is the only difference.
      run: git diff -U0 -- tests/__snapshots__ | grep '^[+-] ' | sort -u
      output: |-
        +  Payment is due in 30 days
        -  Payment is due on receipt

- category: infrastructure
  weight: 3
  prompt: Every build reinstalls all packages, although we have an actions/cache step.
  turns:
    - say: Reading the key.
      run: git grep -n 'key:' .github/workflows/
      output: |-
        .github/workflows/test.yml:24:          key: deps-${{ github.sha }}
    - say: That key changes with each commit. It now uses a hash of the lock file.
      run: actionlint && git diff --shortstat
      output: |2-
         1 file changed, 1 insertion(+), 1 deletion(-)

- category: infrastructure
  weight: 2
  prompt: The build still uses the old linter after the upgrade. I suspect a stale cache.
  turns:
    - say: Listing the saved caches.
      run: gh cache list --json key --jq '.[].key'
      output: |-
        deps-Linux
    - say: The key never changes. I added the lock file's hash to it.
      run: git add .github/workflows/lint.yml && git commit -m "Key the lint cache on the lock file"
      output: |-
        [ci/cache 8f42b6c] Key the lint cache on the lock file
         1 file changed, 1 insertion(+), 1 deletion(-)

- category: code
  weight: 4
  prompt: CI is red on my branch. Take a look.
  turns:
    - say: Reading the failed step.
      run: gh run view 4821 --log-failed | cut -f 3- | cut -d ' ' -f 2- | tail -n 3
      output: |-
        src/export.py:3:8: F401 [*] `json` imported but unused
        Found 1 error.
        ##[error]Process completed with exit code 1.
    - say: I removed the unused import. Running the same check here.
      run: ruff check . && git add src/export.py && git commit -m "Remove an unused import"
      output: |-
        All checks passed!
        [feat/export d90a37e] Remove an unused import

- category: infrastructure
  weight: 2
  prompt: 'The coverage job cannot post its comment: "Resource not accessible by integration".'
  turns:
    - say: Reading the workflow's permissions.
      run: grep -n -A 1 'permissions:' .github/workflows/coverage.yml
      output: |-
        8:permissions:
        9-  contents: read
    - say: I gave that one job write access to pull requests.
      run: actionlint && git diff --shortstat
      output: |2-
         1 file changed, 3 insertions(+)

- category: monitoring
  weight: 3
  prompt: Find out why last night's catalogue sync stopped.
  turns:
    - say: Reading the end of its log.
      run: tail -n 2 logs/sync.log
      output: |-
        02:14:07 GET /v1/products?page=61 429 Too Many Requests
        02:14:07 gave up after 3 attempts in 0.2 s
    - say: It retried without waiting, so I added a backoff. I'll follow up after tonight's run.
      run: pytest -q tests/test_sync.py
      output: |-
        9 passed in 0.73s

- category: code
  weight: 2
  prompt: The new dashboard cannot load orders. The console says "blocked by CORS policy".
  turns:
    - say: Checking which origins the API allows.
      run: git grep -n ALLOWED_ORIGINS config/
      output: |-
        config/production.py:18:ALLOWED_ORIGINS = ["https://app.example.com"]
    - say: I added the dashboard's origin to that list.
      run: pytest -q tests/test_preflight.py
      output: |-
        4 passed in 0.27s

- category: monitoring
  weight: 2
  prompt: The status probe says that staging is down. Is it?
  turns:
    - say: Calling the health endpoint.
      run: curl -sS https://staging.example.com/health
      output: |-
        curl: (60) SSL certificate problem: certificate has expired
    - say: The server answers, but its certificate has lapsed. I'll follow up once it has been renewed.
      run: openssl s_client -connect staging.example.com:443 </dev/null 2>/dev/null | openssl x509 -noout -enddate
      output: |-
        notAfter=Mar  2 23:59:59 2025 GMT

- category: content
  weight: 3
  prompt: Rename the page "Setup" to "Installation".
  turns:
    - say: Moving it and finding the links to it.
      run: git mv docs/setup.md docs/installation.md && git grep -n setup.md
      output: |-
        docs/index.md:12:Start with [Setup](setup.md).
        mkdocs.yml:9:  - Setup: setup.md
    - say: Both are updated, and the old address redirects.
      run: mkdocs build --strict
      output: |-
        INFO    -  Documentation built in 2.37 seconds

- category: code
  weight: 4
  prompt: Change the default currency in billing.py. Careful, it is a large file.
  turns:
    - say: Checking its size and finding the setting.
      run: wc -l src/billing.py && grep -n '^DEFAULT_CURRENCY' src/billing.py
      output: |-
        4180 src/billing.py
        57:DEFAULT_CURRENCY = "USD"
    - say: I changed the constant. Running the billing tests.
      run: pytest -q tests/test_billing.py
      output: |-
        88 passed in 6.90s

- category: code
  weight: 3
  prompt: The scheduler is an unfamiliar module to me. Add a log line when a job is cancelled.
  turns:
    - say: Finding where jobs are cancelled.
      run: git grep -n 'def cancel' src/scheduler/
      output: |-
        src/scheduler/core.py:912:    def cancel(self, job_id: str) -> bool:
    - say: The log line is in. Running the scheduler's tests.
      run: pytest -q tests/scheduler
      output: |-
        64 passed in 5.33s

- category: content
  weight: 3
  prompt: Correct the description of the limit parameter in the API reference. It is one large file.
  turns:
    - say: Finding the entry.
      run: grep -n '^- `limit`' docs/api.md
      output: |-
        2264:- `limit`: rows to return, at most 50.
    - say: The server allows 200. I corrected the number.
      run: git diff --shortstat
      output: |2-
         1 file changed, 1 insertion(+), 1 deletion(-)

- category: infrastructure
  weight: 2
  prompt: Raise the memory limit of the report worker to 1 GiB.
  turns:
    - say: Checking the size of the manifest and finding the worker.
      run: "wc -l deploy/production.yaml && grep -n 'name: report-worker' deploy/production.yaml"
      output: |-
        2630 deploy/production.yaml
        1874:  name: report-worker
    - say: The limit is changed. Validating the manifest.
      run: kubeconform -summary deploy/production.yaml
      output: |-
        Summary: 46 resources found in 1 file - Valid: 46, Invalid: 0, Errors: 0, Skipped: 0

- category: code
  weight: 2
  prompt: Apply the pagination patch from the review.
  turns:
    - say: Applying it.
      run: git apply pagination.patch
      fails: true
      output: |-
        error: patch failed: src/views.py:88
        error: src/views.py: patch does not apply
    - say: Reading those lines as they are now.
      run: sed -n 88,90p src/views.py
      output: |-
        def list_orders(request, *, limit=50):
            rows = Order.query.order_by(Order.id)
            return render(rows.limit(limit))
    - say: The signature has changed since the patch was made, so I made the edit against the current text.
      run: pytest -q tests/test_views.py
      output: |-
        31 passed in 1.84s

- category: monitoring
  weight: 3
  prompt: The queue backlog alert is firing again. Can we mute it?
  turns:
    - say: First checking whether the backlog is real.
      run: python scripts/queue_stats.py
      output: |-
        reports  waiting=5210  workers=0
        emails   waiting=3     workers=2
    - say: "It is real: the reports queue has no workers. Checking their state."
      run: "docker compose ps -a --format '{{.Service}}: {{.Status}}' report-worker"
      output: |-
        report-worker: Exited (137) 3 hours ago

- category: code
  weight: 4
  prompt: Add "refunded" to the status mapping.
  turns:
    - say: Finding the table.
      run: git grep -n '^STATUS_LABELS' src/
      output: |-
        src/orders.py:14:STATUS_LABELS = {
    - say: The entry is added.
      run: pytest -q tests/test_orders.py
      output: |-
        19 passed in 0.71s

- category: monitoring
  weight: 4
  prompt: Check that last night's export ran.
  turns:
    - say: Reading its log.
      run: tail -n 3 logs/export.log
      output: |-
        01:00:02 export started
        01:00:03 skipping 4 archived accounts
        01:03:41 wrote 18204 rows
    - say: It finished. Confirming that the file is there.
      run: du -h exports/latest.csv
      output: |-
        2.4M  exports/latest.csv

- category: content
  weight: 4
  prompt: Draft the release notes, grouping the changes by area.
  turns:
    - say: Listing the commits since the last tag.
      run: git log --oneline v1.5.0..HEAD
      output: |-
        f3816ad Show refunds in the order list
        2b6fd40 Apply each discount code once
        74c1a5d Group report rows by month
    - say: The draft is written. Checking its Markdown.
      run: markdownlint CHANGELOG.md && echo clean
      output: |-
        clean

- category: monitoring
  weight: 3
  prompt: Ping the three services and tell me whether they are healthy.
  turns:
    - say: Calling each health endpoint.
      run: for s in api app docs; do curl -s -o /dev/null -w "$s %{http_code}\n" "https://$s.example.com/health"; done
      output: |-
        api 200
        app 200
        docs 200

- category: code
  weight: 5
  prompt: What has changed on this branch so far?
  turns:
    - say: Comparing it with main.
      run: git diff --stat main...HEAD
      output: |2-
         src/search.py        | 42 ++++++++++++++++++++++++++++++++++--------
         tests/test_search.py | 18 ++++++++++++++++++
         2 files changed, 52 insertions(+), 8 deletions(-)

- category: code
  weight: 4
  prompt: Why is the request timeout 45 seconds?
  turns:
    - say: Finding the commit that set it.
      run: git log --oneline -S 'TIMEOUT = 45' -- src/settings.py
      output: |-
        61d7e9b Wait longer for the payment gateway
    - say: Reading its explanation.
      run: git show -s --format=%b 61d7e9b
      output: |-
        Card checks take up to 40 seconds at peak times.

- category: content
  weight: 4
  prompt: Fix the spelling mistakes in the docs.
  turns:
    - say: Running the spell checker.
      run: codespell docs/
      output: |-
        docs/faq.md:31: recieve ==> receive
        docs/index.md:8: seperate ==> separate
    - say: Both are corrected.
      run: git diff --shortstat
      output: |2-
         2 files changed, 2 insertions(+), 2 deletions(-)

- category: infrastructure
  weight: 3
  prompt: Tag version 1.5.1.
  turns:
    - say: Creating an annotated tag on the current commit.
      run: git tag -a v1.5.1 -m "Release 1.5.1" && git describe
      output: |-
        v1.5.1

- category: monitoring
  weight: 5
  prompt: Do the morning check of the error counts.
  turns:
    - say: Counting today's log lines by level.
      run: jq -r .level logs/api.jsonl | sort | uniq -c
      output: |2-
              2 error
          18412 info
             37 warning
    - say: Reading the two errors.
      run: jq -r 'select(.level == "error") | .message' logs/api.jsonl
      output: |-
        client closed the connection
        client closed the connection

- category: content
  weight: 3
  prompt: Shorten the introduction of the README, keeping the install command.
  turns:
    - say: I cut it to two paragraphs. Counting the words that remain.
      run: wc -w README.md
      output: |-
        386 README.md

- category: monitoring
  weight: 3
  prompt: Did response times change after this morning's deploy?
  turns:
    - say: Comparing the hour before it with the hour after.
      run: python scripts/latency.py --around 09:30 --window 1h
      output: |-
        before  p50=41ms  p95=188ms
        after   p50=40ms  p95=191ms
