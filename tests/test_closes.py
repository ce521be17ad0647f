"""The node key `closes`."""


def test_an_issue_that_is_named_after_the_review_is_closed_and_nothing_is_rebuilt(world):
    world.quick()
    world.node("a")
    world.publish()
    world.go()
    world.accept("a")
    world.calls()
    world.node("a", closes="team/notes#12")
    world.publish()
    assert "now closes `team/notes#12`" in world.gddc("diff", "HEAD~", "--format", "text")
    world.go(code=0)
    assert (world.calls(), world.landed()) == ([], ["a"])
    assert "\nCloses team/notes#12\n" in world.git("log", "-1", "--format=%B")


def test_what_is_not_one_issue_of_a_repo_is_an_error_at_its_line(shell):
    values = ["#12", "'#12'", "12", "team/notes", "team/notes#0", "[a/b#1, a/b#2]", "a/b#1 and 2"]
    for number, value in enumerate(values):
        shell.write(f"graphs/g/nodes/n{number}.yaml", f"title: T\ncloses: {value}\n")
    found = shell.diagnostics()
    assert [(each["code"], each["line"]) for each in found] == [("bad-value", 2)] * len(values)
    assert "as a comment" in found[0]["message"]
