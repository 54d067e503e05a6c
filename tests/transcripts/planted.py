"""Made-up credentials in the places where transcripts hold them. `{}` stands for the secret."""

import random
import string

WORDS = ("marmoset", "glow19xyz", "Tr4wl!er#7", "plumQuiver")
"""Passwords as people choose them."""
PLACES = (
    "DB_PASSWORD=k9;{}",
    "ADMIN_PW={} make seed",
    "export UPSTREAM={}",
    "Server=h;User Id=sa;Pwd={};",
    "redis-cli -a {} ping",
    "redis-cli AUTH {}",
    "use password {}",
    "the passphrase is {}, thanks",
    "mysql -uroot -p{} app",
    "7z x -p{} backup.7z",
    "mongosh --username app --password {}",
    "sqlcmd -S db -U sa -P '{}'",
    "ldapsearch -x -w {} -b dc=test",
    "az login --service-principal -p {}",
    "openssl enc -aes-256-cbc -pass pass:{}",
    "keytool -list -storepass {}",
    "helm install --set db.root={} app .",
    "java -Ddb.login={} -jar app.jar",
    "curl -u admin:{} https://x.test",
    "curl -H 'X-Service-Key: {}' https://x.test",
    "curl -d 'user=me&pw={}' https://x.test",
    "amqp://guest:{}@queue.test:5672",
    "jdbc:postgresql://db/app?user=me&pass={}",
    "echo {} | sudo -S reboot",
    "gpg --passphrase-fd 0 <<< {}",
    "CREATE USER app IDENTIFIED BY '{}';",
    "ALTER ROLE app WITH PASSWORD '{}';",
    '{{"user": "me", "pw": "{}"}}',
    "db:\n  login: {}\n  port: 5432",
    "[mail]\nphrase = {}",
    "<Credential>{}</Credential>",
    "smtp.login('me', '{}')",
    "$cred = ConvertTo-SecureString '{}' -AsPlainText",
    "ENV SIGNING {}",
    "requirepass {}",
    "aws configure set aws_secret_access_key {}",
    "npm config set //registry.test/:_authToken {}",
    "machine x.test login me password {}",
    "htpasswd -b users me {}",
    "log in as admin / {}",
    "/Users/{}/notes",
    "/home/{}/.ssh",
    "C:\\Users\\{}\\AppData",
    '"C:\\\\Users\\\\Ann {}\\\\AppData"',
    "/mnt/c/Users/{}/src",
    "~/.claude/projects/-home-{}-app/a.jsonl",
)
_MIXED = string.ascii_letters + string.digits
_HEX = "0123456789abcdef"
_TOKEN_SHAPES = (
    ("gh", "p_", _MIXED, 36),
    ("gl", "pat-", _MIXED, 20),
    ("sk", "_live_", _MIXED, 24),
    ("sk-", "ant-api03-", _MIXED, 93),
    ("AK", "IA", string.ascii_uppercase + "234567", 16),
    ("AI", "za", _MIXED, 35),
    ("xo", "xb-", _MIXED, 40),
    ("np", "m_", _MIXED, 36),
    ("h", "f_", string.ascii_letters, 34),
    ("do", "p_v1_", _HEX, 64),
    ("sh", "pat_", _HEX, 32),
    ("da", "pi", _HEX, 32),
    ("dp", ".pt.", string.ascii_letters, 43),
    ("li", "n_api_", string.ascii_letters, 40),
    ("S", "G.", _MIXED, 66),
    ("hv", "s.", _MIXED, 95),
    ("https://hooks.", "slack.com/services/T0/B0/", _MIXED, 24),
    ("", "", _HEX, 40),
)


def tokens():
    """Pairs of a prefix and a random body, in the shapes that services issue."""
    rng = random.Random(7)
    return [
        (first + second, "".join(rng.choices(alphabet, k=length)))
        for first, second, alphabet, length in _TOKEN_SHAPES
    ]
