"""What each entry of `hosts` lets a job reach. Nothing here opens a socket."""

import pytest

from gddc.model.hosts import listing, local_ports, may_dial, split


@pytest.mark.parametrize(
    ("entry", "name", "port", "is_listed"),
    [
        ("example.com", "example.com", 443, True),
        ("example.com", "example.com", 80, True),
        ("example.com", "example.com", 22, False),
        ("example.com", "api.example.com", 443, False),
        ("example.com:8080", "example.com", 8080, True),
        ("example.com:8080", "example.com", 443, False),
        (" Example.COM. ", "example.com", 443, True),
        ("*.example.com", "a.b.example.com", 443, True),
        ("*.example.com", "example.com", 443, False),
        ("*.example.com", "badexample.com", 443, False),
        ("*", "example.com", 443, True),
        ("*", "example.com", 22, False),
        ("*:22", "example.com", 22, True),
        ("*", "localhost", 80, False),
        ("127.0.0.1:5432", "localhost", 5432, True),
        ("[2001:DB8::0:1]:8080", "2001:db8::1", 8080, True),
    ],
)
def test_which_hosts_an_entry_lists(entry, name, port, is_listed):
    assert (listing([entry], name, port) is not None) == is_listed


@pytest.mark.parametrize(
    ("address", "allowed_for"),
    [
        ("8.8.8.8", ["*", "name"]),
        ("2600::1", ["*", "name"]),
        *((private, ["name"]) for private in ("10.1.2.3", "192.168.0.1", "100.64.0.1", "fd00::1")),
        ("::ffff:10.1.2.3", ["name"]),
        ("64:ff9b::a01:203", ["name"]),
        *((here, ["localhost"]) for here in ("127.0.0.1", "127.9.9.9", "::1", "0.0.0.0", "::")),
        ("::ffff:127.0.0.1", ["localhost"]),
        *((near, []) for near in ("169.254.7.7", "fe80::1%lo", "::ffff:169.254.7.7", "224.0.0.1")),
    ],
)
def test_which_addresses_may_be_dialled(address, allowed_for):
    assert [kind for kind in ("*", "name", "localhost") if may_dial(address, kind)] == allowed_for


def test_a_name_outranks_the_star_and_only_localhost_is_forwarded():
    entries = ["*", "*.example.com", "localhost:5432", "[::1]:6379", "example.com:8080"]
    assert listing(entries, "db.example.com", 443) == "*.example.com"
    assert local_ports(entries) == [5432, 6379]


@pytest.mark.parametrize(
    "entry",
    ["", "https://example.com", "example.com/x", "a.*.com", "*a.com", "a:0", "a:70000", "é"],
)
def test_what_is_no_entry(entry):
    with pytest.raises(ValueError):
        split(entry)


def test_a_url_among_the_hosts_is_reported_where_it_stands(shell):
    shell.write("graphs/g/rules.toml", '[sandbox]\nhosts = ["https://example.com/"]\n')
    [found] = shell.diagnostics()
    assert (found["line"], "no scheme or path" in found["message"]) == (2, True)
