from graphs import diff_to_dot, parse, to_dot

START = "graph v1\n%x = input(type=int32[2])\n"


def test_a_drawing_has_the_nodes_edges_and_clusters():
    drawing = to_dot(parse(START + '%y = neg(%x) @ cluster=3\n%z = relu(%y) @ host="a b"\nreturn %z'))
    assert drawing.splitlines() == [
        "digraph {",
        "  node [shape=box];",
        r'  "%x" [label="%x = input\nint32[2]"];',
        r'  "%z" [label="%z = relu\nint32[2]\nhost=\"a b\""];',
        '  subgraph "cluster_3" {',
        '    label="cluster 3";',
        r'    "%y" [label="%y = neg\nint32[2]\ncluster=3"];',
        "  }",
        '  "return" [shape=oval];',
        '  "%x" -> "%y";',
        '  "%y" -> "%z";',
        '  "%z" -> "return";',
        "}",
    ]


def test_a_diff_colours_what_was_added_changed_and_removed():
    before = parse(START + "%old = neg(%x)\n%y = relu(%old)\nreturn %y")
    after = parse(START + "%new = relu(%x)\n%y = relu(%new)\nreturn %y")
    lines = {line.partition(" [")[0].strip(): line for line in diff_to_dot(before, after).splitlines()}
    assert "fillcolor" not in lines['"%x"']
    assert "palegreen" in lines['"%new"']
    assert "khaki" in lines['"%y"']
    assert "mistyrose" in lines['"%old"']
    assert "dashed" in lines['"%old" -> "%y"']
