"""`gddc init` writes rules for a repo, and tries them on main."""

import tomllib


def started(shell, files, *programs):
    shell.git("init", "-q", "-b", "trunk")
    for path, text in files.items():
        shell.write(path, text)
    shell.git("add", "-A")
    shell.git("commit", "-qm", "Start")
    for name in programs:
        (shell.tools / name).symlink_to(shell.tools / "true")
    output = shell.gddc("init", "--no-trial")
    assert shell.diagnostics() == []
    return output, tomllib.loads((shell.root / "rules.toml").read_text())


def test_init_in_a_python_repo_with_two_families(shell):
    project = '[project]\nname = "x"\n[project.optional-dependencies]\ntests = ["pytest"]\n'
    _, rules = started(
        shell,
        {"pyproject.toml": project, "app/auth/keys.py": "", "app/author/x.py": ""},
        "codex",
        "gemini",
    )
    assert "-e '.[tests]'" in rules["worktree"]["setup"]
    assert (rules["main_branch"], list(rules["g2"]), rules["limits"]) == (
        "trunk",
        ["pytest"],
        {"day_usd": 20},
    )
    assert (rules["builder"], rules["reviewer"]) == ({"executor": "codex"}, {"executor": "gemini"})
    assert [zone["color"] for zone in rules["zone"]] == ["green"]
    assert '# paths = ["app/auth/**"]' in (shell.root / "rules.toml").read_text()
    shell.gddc("compile")
    assert shell.git("status", "--porcelain").split() == ["??", "graphs/", "??", "rules.toml"]


def test_init_in_a_node_repo_with_one_family_says_so_and_overwrites_nothing(shell):
    files = {"package.json": '{"scripts": {"test": "node --test"}}', "package-lock.json": "{}"}
    output, rules = started(shell, files, "claude")
    assert "same_family_accepted" in output
    assert (rules["same_family_accepted"], rules["worktree"], rules["g2"]) == (
        True,
        {"setup": "npm ci"},
        {"test": "npm run test"},
    )
    shell.write("rules.toml", "# mine\n")
    assert "Kept rules.toml" in shell.gddc("init")
    assert (shell.root / "rules.toml").read_text() == "# mine\n"


def test_init_says_what_it_could_not_find(shell):
    assert "git init" in shell.gddc("init", code=1)
    output, _ = started(shell, {"README.md": ""})
    assert ("no test command" in output, "no agent program" in output) == (True, True)
