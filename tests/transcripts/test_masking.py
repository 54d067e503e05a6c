"""The secrets are made up, and joined from parts so that no scanner takes them for real."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlab.replay.timeline import Passage
from lessonlab.text import index_before_lowering
from lessonlab.transcripts.masking import MASK, masked, quote
from lessonlab.transcripts.session import Source
from tests.transcripts import planted

RANDOM = "q7Zk2Lm9Xw4Rt8Vb1Nc6Hd3Jf5Gs0YpA"
KEY_FENCE = "-----{} RSA " + "PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("use ghp" + "_", RANDOM, " now"),
        ("sk-" + "ant-api03-", RANDOM, ""),
        ("key sk" + "-", "Ab3dEf9hIj", "."),
        ("id AK" + "IA", "IOSF0DNN7EXAMPL3", ""),
        ("xox" + "b-", "1234-5678-abcdef", ""),
        ("ey" + "J", "hbGciOi.eyJzdWIi.c2ln", ""),
        ("export API_TOKEN=", "tunafish", " && make"),
        ("PGPASSWORD=", "tunafish", " psql"),
        ("MYSQL_PWD=", "tunafish", ""),
        ("ssh ", "root@203.0.113.24", " uptime"),
        ("connect to host ", "203.0.113.24", " port 22"),
        ("http://", "198.51.100.7", ":8080/health."),
        ("DB_PASSWORD: ", "tunafish", "\n"),
        ("api_key: ", "abcdefghijklmnopqrs", ""),
        ('{"password": "', "two tunas", '"}'),
        ('{\\"client_secret\\": \\"', "tunafish", '\\"}'),
        ("'secret' => '", "tunafish", "'"),
        ("my password is ", "tunafish", "."),
        ("machine x login me password ", "tunafish", ""),
        ("curl -H 'Authorization: Basic ", "dXNlcjpwYXNz", "' x"),
        ('{"Authorization": "Token ', "tunafish", '"}'),
        ("Bearer ", "abc.def_123", ""),
        ("Cookie: sid=", "tunafish", ""),
        ("postgres://me:", "tu@na/fish", "@db/app"),
        ("https://x.test/a?key=", "tunafish", "&b=1"),
        ("curl -u me:", "tunafish", " x"),
        ("mysql -u root -p", "tunafish", " app"),
        ("cli --api-key ", "tunafish", " run"),
        ("aws ", "wJalrXUtnFEMI/K7MdENg/bPxRfiCYzX4mPl3KeY", " x"),
        (KEY_FENCE.format("BEGIN") + "\n", "MIIEow\nabc", "\n" + KEY_FENCE.format("END")),
        ("curl --json '", "{tunafish}", "' x"),
        ("git push -u origin && redis-cli -a ", "tunafish", ""),
        ("ls -la --secure ", "tunafish", ""),
        ("unlock --code ", "4711", ""),
        ('{"pw": "', "$uperman", '"}'),
        ("write to ", "someone", "@example.com"),
        # Cut short, as by the hook's 800 characters.
        ("token ghp" + "_", "q7Zk", ""),
        ("AK" + "IA", "IOSF", ""),
        ("postgres://me:", "tunaf", ""),
        ('password = "', "tunaf", ""),
        (KEY_FENCE.format("BEGIN") + "\n", "MIIE", ""),
        ("", "abcd==", "\n" + KEY_FENCE.format("END")),
    ],
)
def test_a_secret_is_masked(before, secret, after):
    result = masked(before + secret + after)
    assert MASK in result
    assert not survives(secret, result)
    assert masked(result) == result


@pytest.mark.parametrize(
    "text",
    [
        "password: ${{ secrets.DB }}",
        "http://localhost:8080",
        "listening on 127.0.0.1 and 0.0.0.0, version 1.22.3",
        "sqlite3 data.db .tables",
        "\tmodified:   src/cart.go\n\tdeleted:    notes.md",
        '{\n  "hooks": {\n    "PostToolUse": [',
        "http://localhost:8080/@me",
        "git@github.com:org/repo.git",
        "npm_config_registry_url and hf_hub_download_file",
        "basic setup_steps for ASIA",
        "error TS2345 in the build",
        'echo "---" && echo done || true',
        "pwd && ls -la src/app && mkdir -p build/out",
        "git log --oneline main..HEAD | head -n 20",
        "error: externally-managed-environment",
        "git push -u origin main && gh pr view --json title,state",
        "sed -n '240,275p' a.py; find . -maxdepth 2 -type f -name '*.md'",
        "run(text=True, retries=3) with --target ${TARGET}",
    ],
)
def test_ordinary_text_is_spared(text):
    assert masked(text) == text


def survives(secret, text):
    return any(secret[n : n + 4] in text for n in range(len(secret) - 3))


def test_of_planted_passwords_only_plain_words_in_unmarked_places_survive():
    left = {
        (place, word)
        for place in planted.PLACES
        for word in planted.WORDS
        if survives(word, masked(place.format(word)))
    }
    assert {place for place, _ in left} <= {"htpasswd -b users me {}", "log in as admin / {}"}
    assert all(word.isalpha() for _, word in left)


@pytest.mark.parametrize(("prefix", "body"), planted.tokens(), ids=range(len(planted.tokens())))
def test_a_services_token_is_masked_without_any_context(prefix, body):
    result = masked(f"é€ try {prefix}{body} now")
    assert not survives(body, result)
    assert result.startswith("é€ try ") and result.endswith(" now")


@pytest.mark.parametrize(
    "text",
    [
        "git push --force-with-lease && rm -rf",
        "error: failed to push some refs",
        "python3 says: ModuleNotFoundError in src/app/main.py",
        "Don't bypass hooks, and it's the password for the db",
    ],
)
def test_commands_errors_and_prose_can_be_shared(text):
    assert masked(text) == text


def test_the_home_folder_is_shortened(home):
    assert masked(f"{home}/notes") == "~/notes"


@pytest.mark.parametrize(
    "unit",
    ["a.", "token", "token ", " ", "aB", "://a:", "-----BEGIN ", "a@", "'a", "a=", " -a", '("'],
)
def test_long_repetitive_text_does_not_hide_a_secret(unit):
    assert "tunafish" not in masked(unit * 5000 + "\nAPI_TOKEN=tunafish")


@given(st.integers(0, 3000), st.integers(0, 60), st.integers(1, 20), st.integers(0, 40))
def test_no_cut_shows_a_part_of_a_secret(padding, start, length, side):
    text = ". " * padding + "run \x1b[1mredis-cli -a \x1b[0mmarmoset with PASS=plumQuiver and go on"
    start += 2 * padding
    shown = "".join(quote(text, start, start + length, side))
    assert not survives("marmoset", shown) and not survives("plumQuiver", shown)


def test_the_middle_of_a_long_private_key_is_masked():
    text = KEY_FENCE.format("BEGIN") + "\nabc def" * 500
    assert quote(text, 3500, 3503, 20) == ("", MASK, "")


def test_a_hit_that_is_a_keyword_is_shown_as_it_is():
    text = "git push -o origin -a tuna"
    assert quote(text, 4, 18, 20, ["Push -o origin"]) == ("git ", "push -o origin", f" -a {MASK}")
    assert quote(text, 4, 18, 20).hit == f"push -o {MASK}"


@given(st.integers(0, 44), st.integers(1, 20))
def test_a_quote_reads_the_same_wherever_its_hit_lies(start, length):
    text = "see /home/marguerite/notes, A=tunafish and go"
    assert "".join(quote(text, start, start + length, 50)) == f"see ~/notes, A={MASK} and go"


def test_a_keyword_inside_a_home_folder_shows_no_part_of_it():
    assert quote("in /home/digit/app", 11, 14, 20, ["git"]) == ("in ", "~", "/app")


def test_a_passages_hits_move_with_the_masks():
    text = "\x1b[31mA=x then git push, B=a-very-long-value and pull"
    hits = [(text.index(word), text.index(word) + len(word)) for word in ("git push", "pull")]
    shown = Passage(1, Source.USER, "", text, len(text), hits).masked(0, 200)
    assert [shown.text[start:end] for start, end in shown.hits] == ["git push", "pull"]
    assert shown.read == len(shown.text)


@given(st.text("aİI ", max_size=12))
def test_an_index_into_lower_case_is_taken_back_to_the_text(text):
    for index in range(len(text) + 1):
        assert index_before_lowering(text, len(text[:index].lower())) == index
