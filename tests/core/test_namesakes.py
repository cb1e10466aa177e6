"""Rules of one name and several classes are told apart by where they run."""

from passcov.model.namesakes import meanings_of, rule_names


def test_one_class_is_one_rule_wherever_it_runs():
    traced = ["p:Fold#7#add#canonicalize", "cse", "p:Fold#7#mul#canonicalize", "p:Fold#7#add#inline"]
    assert rule_names(traced, existing=()) == ["cse", "p:Fold"]


def test_classes_on_different_operations_are_named_by_those():
    traced = ["p:Fold#7#add#canonicalize", "p:Fold#7#add#inline", "p:Fold#8#mul#canonicalize"]
    assert rule_names(traced, existing=()) == ["p:Fold (add)", "p:Fold (mul)"]


def test_classes_on_one_operation_are_named_by_their_passes():
    traced = ["p:Lower#7#add#to-llvm", "p:Lower#8#add#to-spirv", "p:Lower#9#mul#to-llvm"]
    names = ["p:Lower (add in to-llvm)", "p:Lower (add in to-spirv)", "p:Lower (mul)"]
    assert rule_names(traced, existing=()) == names


def test_copies_of_a_class_in_two_tools_stay_one_rule():
    traced = [f"p:Fold#{tool}#{operation}#canonicalize" for tool in (7, 8) for operation in ("add", "mul")]
    assert rule_names(traced, existing=()) == ["p:Fold"]


def test_a_name_that_the_lock_has_split_stays_so_in_the_trace_of_one_test():
    existing = ["p:Lower (add in to-llvm)"]
    assert rule_names(["p:Lower#8#add#to-spirv"], existing) == ["p:Lower (add in to-spirv)"]
    assert rule_names(["p:Lower#9#mul#to-llvm"], existing) == ["p:Lower (mul)"]


def test_a_line_counts_for_each_rule_that_covers_its_place():
    assert meanings_of("p:Fold#7#add#cse")[1:] == ("p:Fold (add in cse)", "p:Fold (add)", "p:Fold")
    assert meanings_of("C#") == ("C#",)
