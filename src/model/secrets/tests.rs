use super::*;

const IN_SETTINGS: [&str; 22] = [
    "Bash(PGPASSWORD='s3cret*dor' psql:*)",
    "Bash(PGPASSWORD=.s3cret psql:*)",
    "PASSWORD_FOR_PROFILE=s3cret47",
    "curl -H 'Cookie: theme=on; session=s3cret'",
    "Bash(PGPASSWORD='s3cret$X!' psql:*)",
    "Bash(PGPASSWORD='!s3cret' psql:*)",
    "psql postgres://me:s3cret$$w0rd@db.x.test/app",
    "MYSQL_PWD=s3cret mysql",
    "docker login -u me -p s3cret",
    "sqlcmd -U sa -P s3cret",
    r#"curl -d '{"password":"s3cret"}'"#,
    "curl -H 'Cookie: session=s3cret'",
    "fatal: https://me:s3cret@example.invalid/x.git",
    "CLOUDFLARE_API_TOKEN=s3cret was refused",
    "Bash(PGPASSWORD=s3cret psql:*)",
    "DB_PASS='my s3cret phrase' run",
    "curl -s -u me:s3cret https://x.test",
    "deploy --token s3cret",
    "login --password 'a s3cret'",
    "Bash(mysql -u root -ps3cret:*)",
    "sshpass -p s3cret ssh a",
    "redis-cli -h a -a s3cret ping",
];
const ANYWHERE: [&str; 13] = [
    "Authorization: token s3cretQ7xZ2mKv9RtB4w",
    "export GH_PAT=s3cretQ7xZ2mKv9RtB4w",
    "hf auth hf_s3cretQ7xZ2mKv9RtB4wMNOPQRSTUVWXYZab",
    "aws configure set aws_secret_access_key s3cretQ7xZ2mKv9/RtB4wLp8Hq2Xc",
    "curl https://x.test/maps?key=s3cretQ7xZ2mKv9RtB4w",
    "T=${PUSH_TOKEN:-s3cretQ7xZ2mKv9RtB4w}",
    "https://hc-ping.com/s3cretQ7xZ2mKv9RtB4w",
    "Authorization: Bearer s3cretQ7xZ2mKv9RtB4w",
    "bad token ghp_s3cretQ7xZ2mKv9RtB4w",
    "{'api_key': 's3cretQ7xZ2mKv9RtB4w'}",
    "curl -H \"X-API-Key: s3cretQ7xZ2mKv9RtB4w\"",
    "curl https://hooks.slack.com/services/T0/B0/s3cretQ7xZ2mKv9RtB4w",
    "-----BEGIN RSA PRIVATE KEY-----\ns3cretAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA",
];

#[test]
fn credentials_are_masked() {
    let pem_line = format!("s3cret/{}", "Q7xZ2mKv9RtB4w/".repeat(4));
    let vague = ["key s3cretQ7xZ2mKv9RtB4wLp8Hq2Xc", "password: s3cret", &pem_line];
    for text in IN_SETTINGS.iter().chain(&ANYWHERE).chain(&vague) {
        assert!(!mask_for_showing(text).contains("s3cret"), "{text}");
    }
}

#[test]
fn a_credential_is_known_by_its_place() {
    let has = |text, writing| secrets(text, writing).count() > 0;
    for text in IN_SETTINGS {
        assert!(has(text, Writing::Setting), "{text}");
    }
    ANYWHERE.iter().for_each(|text| assert!(has(text, Writing::Prose), "{text}"));
    for text in ["TOKEN=$MINE run", "grep -E 'password=|secret='", "ssh://git@x.test/a"] {
        assert!(!has(text, Writing::Setting), "{text}");
    }
}

#[test]
fn code_may_name_secrets_but_not_hold_passwords() {
    let has = |text| secrets(text, Writing::Code).count() > 0;
    for text in [
        "Bash(mysql -uroot -ps3cret prod:*)",
        "PGPASSWORD=s3cret psql",
        "DB_PASS=s3cret",
        "export PGPASSWORD=\"s3c*ret\"",
        "curl -u \"admin:s3c*ret\" https://x.test",
        "DB_PASSWORD_PROD=s3cret",
        "export CLIENT_SECRET=\"s3cret\"",
        "API_TOKEN=s3cret",
        "vault login --token s.s3cretQ7xZ2mKv9RtB4w",
        "curl -H 'Cookie: session=s3cret' x",
        "HOOK_SECRET_URL=https://x.test/9f8a7b6c5d4e3f2a1b0c/notify",
    ] {
        assert!(has(text), "{text}");
    }
    for text in [
        "CACHE_KEY=lint-cache-v2 TOKENIZER=cl100k_base SSH_KEY=id_ed25519",
        "SECRET_SCANNER=gitleaks-v8 SECRET_PAT=\"AKIA[0-9A-Z]{16}\"",
        "TOKEN_URL=https://auth.example.com/oauth2/token",
        "tokens=0;count=12",
        "usage: login --password PASSWORD",
        "Bash(get --secret=prod-2 *)",
        "Bash(*PASSWORD=*base64*) Bash(curl -u *:*@10.0.0.1*) Bash(mysql * -p*3306*)",
    ] {
        assert!(!has(text), "{text}");
    }
}

#[test]
fn ordinary_text_is_left_alone() {
    for text in [
        "Set CLOUDFLARE_API_TOKEN",
        "/srv/a-folder-with-quite-a-long-name-indeed/x",
        "CHECK_SECRETS=1 SCAN_TOKENS=\"false\"",
        "Bash(gh auth login --with-token *)",
        "MAX_THINKING_TOKENS=8000 llm --max-tokens=200; max_tokens: 100",
        "SECRET_PATTERNS='AKIA' SECRET_FILES = ['.env'] TOKEN_PATH=~/.token",
        "npm_config_registry hf_hub_download; aws sso login -p dev",
        "docker run -u 1000:1000 mysql; mkdir -pv a",
    ] {
        assert_eq!(mask_for_showing(text), text);
    }
}

#[test]
fn examples_are_no_secrets() {
    for text in [
        "key = 'sk-proj-abcdefghijklmnopqrstuvwxyz'",
        "token = 'eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJzdWIiOiIxMjM0NTY3ODkwIn0.dozjgNryP4J3jVmNHl0w5N'",
        "Authorization: Basic dXNlcjpwYXNzd29yZA==",
        "signature: '9f31c07b55aa02de...'",
        "git checkout 3f786850e387550fdab836ed7e6dc881de23001b",
    ] {
        assert_eq!(secrets(text, Writing::Code).next(), None, "{text}");
    }
}

#[test]
fn a_password_is_found_however_it_is_quoted_or_laid_out() {
    for text in [
        "# Looks for -----BEGIN RSA PRIVATE KEY headers\nGITHUB_TOKEN=ghp_Q7xZ2mKv9RtB4wLp8Hq2Xc",
        "SITE_PASSWORD='Tulip4711xyz'",
        "PASSWORD = \"\"\"Tulip4711xyz\"\"\"",
        "password = b'Tulip4711xyz'",
        "MARK = '-----BEGIN CERTIFICATE-----'\nc = Client(\n  'AKIAQ3EGRT7XK2LMZP4W',\n)",
        "DB_PASSWORD='kT9[vQ2]xL7*zR'",
        "[\n  \"--password\",\n  \"Tulip4711xyz\"\n]",
        &format!("{}\"password\":\"Tulip4711xyz\"", "\"key\":\"row1\",".repeat(999)),
    ] {
        assert!(secrets(text, Writing::Code).next().is_some(), "{text}");
    }
    assert_eq!(secrets("guard.sh --on-secret block", Writing::Setting).next(), None);
    assert_eq!(secrets("password = argv[i+1]", Writing::Code).next(), None);
}

#[test]
fn a_generated_password_is_found_with_any_sign_in_it() {
    for sign in "!#%&()*+,-.:;<=>?@[]^_`{|}~".chars() {
        for place in [3, 9, 14] {
            let mut password = "kT9vQ2xL7zRwmW".to_owned();
            password.insert(place, sign);
            let line = format!("DB_PASSWORD='{password}'");
            assert!(secrets(&line, Writing::Code).next().is_some(), "{line}");
        }
    }
}

#[test]
fn a_password_is_found_wherever_it_stands_in_a_long_line() {
    for padding in (1950..2400).step_by(3) {
        let text = format!(
            r#"{{"a":"{}","args":["tool","--password","Tulip4711xyz"],"b":"{}"}}"#,
            "é ".repeat(padding / 3),
            "x,".repeat(999)
        );
        let found: Vec<_> = secrets(&text, Writing::Code).map(|it| &text[it.range]).collect();
        assert_eq!(found, ["Tulip4711xyz"], "{padding}");
    }
}

#[test]
fn a_public_key_is_no_secret_in_any_wrapping() {
    const BODY: &str = "mQENBF9x7KcBCADq3vZr8Tn1Xw5LpY2hJk6Gd0RfUe4Ws9NbVc7MzAo3Ht8Kq2Xy";
    for text in [
        format!("-----BEGIN PGP PUBLIC KEY BLOCK-----\nVersion: 2\n\n{BODY}\n-----END PGP"),
        format!("pem = (\n  \"-----BEGIN CERTIFICATE-----\\n\"\n  \"{BODY}\\n\"\n"),
    ] {
        assert_eq!(secrets(&text, Writing::Code).next(), None, "{text}");
    }
    assert!(secrets(BODY, Writing::Code).next().is_some());
}

#[test]
fn a_url_shows_only_its_true_host() {
    for (url, shown) in [
        ("https://me:word@a.test:8/b", "https://a.test:8/***"),
        ("https://a.test/", "https://a.test/"),
        ("https://a.test/n?word=a@river", "https://a.test/***"),
        ("https://a.test/notify/@team/x", "https://a.test/***"),
        ("https://me:two/words@a.test", "https://***"),
    ] {
        assert_eq!(super::mask_url(url), shown);
    }
}
