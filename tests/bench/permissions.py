"""Many permission rules: verdicts that are expected of them, and those that can go."""

import json

import fixtures
from groups import Bench, Jobs, front_door_and_peers, typical_machine
from world import World, require

# With `fixtures.permission_rules`, the call with number n meets the rule with it.
EXPECTED = (
    ("tool{} run --all && git status", "allow"),
    ("npm run task{} -- --watch", "allow"),
    ("Edit(src/module{}/main.rs)", "allow"),
    ("WebFetch(https://docs{}.example.com/api)", "allow"),
    ("git push remote{} main", "ask"),
    ("Read(config/secret{}/key.pem)", "deny"),
)


def _set_rules(world: World, rules: dict[str, list[str]]) -> None:
    settings = json.loads((world.home / ".claude/settings.json").read_text())
    world.write_json(".claude/settings.json", settings | {"permissions": rules})


def expectations(bench: Bench) -> Jobs:
    """They are the user's, so each is judged on the host and in the project."""
    world = bench.world("expectations")
    project = typical_machine(world, projects=1, machines=3)
    for n in range(50):
        call, verdict = EXPECTED[n % len(EXPECTED)]
        world.configure(f'[[expect]]\ncall = "{call.format(n)}"\nverdict = "{verdict}"')

    # Green proves little, so they must first fail for want of the rules.
    findings = world.json(bench.bob, "doctor", "--json", code=1)["findings"]
    unmet = [finding["id"] for finding in findings].count("expectation-unmet")
    require(unmet >= 40, f"most expectations need a rule, not {unmet}")

    _set_rules(world, fixtures.permission_rules(300))
    return front_door_and_peers(bench, world, project)


def _varied(count: int) -> dict[str, list[str]]:
    """One in ten is covered by another."""
    rules = fixtures.permission_rules(count - count // 10)
    rules["allow"] += [f"Bash(tool{6 * n} run --all)" for n in range(count // 10)]
    return rules


def _alike(count: int) -> dict[str, list[str]]:
    """As "don't ask again" leaves them: they differ only in the middle."""
    wide = [f"Bash(git -C module{n} status *)" for n in range(count - count // 10)]
    covered = [f"Bash(git -C module{n} status --short)" for n in range(count // 10)]
    return {"allow": wide + covered}


def redundant(bench: Bench) -> Jobs:
    jobs = {}
    for count in (300, 3_000):
        for name, rules in (("rules", _varied), ("alike", _alike)):
            world = bench.world(f"redundant-{name}-{count}")
            world.write_json(".claude/settings.json", {"permissions": rules(count)})
            jobs[f"{count:,} {name}"] = world.job(
                *(bench.bob, "doctor", "--section", "settings"),
                says=f" {count // 10} allow rules add nothing",
            )
    return jobs
