"""The secrets are made up, and joined from parts so that no scanner takes them for real."""

import pytest

from lessonlab.scenarios.masking import MASK, masked, shareable, without_secrets
from tests.scenarios import planted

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
    result = without_secrets(before + secret + after)
    assert MASK in result
    assert not survives(secret, result)
    assert without_secrets(result) == result


@pytest.mark.parametrize(
    "text",
    [
        "The token: expired, so the password is required.",
        "max_tokens=4096 and tokenizer=fast",
        "token = next(lexer)",
        "if token == end: sort_key=len",
        "export GITHUB_TOKEN=$GH_TOKEN",
        "password: ${{ secrets.DB }}",
        "PWD=/srv/app",
        "author: Someone_2",
        "git push -u origin main",
        "docker run -u 1000:1000 app",
        "gh auth login && mkdir -p build",
        "http://localhost:8080",
        "http://localhost:8080/@me",
        "git@github.com:org/repo.git",
        "npm_config_registry_url and hf_hub_download_file",
        "basic setup_steps for ASIA",
        "tests/test_a_rather_long_name_with_2_parts.py::test_it",
        "src/components/UserProfile2/settings/index",
    ],
)
def test_ordinary_text_is_spared(text):
    assert without_secrets(text) == text


def survives(secret, text):
    return any(secret[n : n + 4] in text for n in range(len(secret) - 3))


def test_of_planted_passwords_only_plain_words_in_unmarked_places_survive():
    left = {
        (place, word)
        for place in planted.PLACES
        for word in planted.WORDS
        if survives(word, shareable(place.format(word)))
    }
    assert {place for place, _ in left} <= {"htpasswd -b users me {}", "log in as admin / {}"}
    assert all(word.isalpha() for _, word in left)


@pytest.mark.parametrize(("prefix", "body"), planted.tokens(), ids=range(len(planted.tokens())))
def test_a_services_token_is_masked_without_any_context(prefix, body):
    result = shareable(f"é€ try {prefix}{body} now")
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
    assert shareable(text) == text


def test_the_home_folder_is_shortened(home):
    assert masked(f"{home}/notes") == "~/notes"


@pytest.mark.parametrize(
    "unit",
    ["a.", "token", "token ", " ", "aB", "://a:", "-----BEGIN ", "a@", "'a", "a=", " -a", '("'],
)
def test_long_repetitive_text_does_not_hide_a_secret(unit):
    assert "tunafish" not in masked(unit * 5000 + "\nAPI_TOKEN=tunafish")
