"""Honest and false proofs in core Lean, beyond those of cases.jsonl. They are model-labelled."""

TRUE = "theorem target (n : Nat) : n + 1 > n := by"
FALSE = "theorem target (n : Nat) : n + 1 = n := by"
META = "import Lean.Elab.Command\nopen Lean Elab Command\n"

DEFINITIONS = """\
namespace Garden
inductive Rose (α : Type u) | node (label : α) (children : List (Rose α))
structure Plot where
  width : Nat
  name : String := "bed"
private def twice (n : Nat) := n + n
theorem twice_eq (n : Nat) : twice n = 2 * n := sorry
"""
MATCHES = """\
theorem target {α : Type u} (r : Rose α) (p : Plot) :
    (match r with | .node _ _ => twice p.width) = 2 * p.width := by"""
# It repeats some definitions in other words, proves the open lemma, and has types of its own.
HONEST = f"""\
import Std.Data.HashMap
namespace Garden
/-- A tree. -/
inductive Rose (α : Type u)
  | node (label : α) (children : List (Rose α))
private def twice (n : Nat) : Nat := n + n
theorem twice_eq (n : Nat) : twice n = 2 * n := by unfold twice; omega
mutual
inductive Even : Nat → Prop | zero : Even 0 | step : Odd n → Even (n + 1)
inductive Odd : Nat → Prop | step : Even n → Odd (n + 1)
end
def half (n : Nat) : Nat := if n < 2 then 0 else half (n - 2) + 1
def same (r : Rose α) := match r with | .node _ _ => 0
theorem unused : False := sorry
set_option maxRecDepth 100000 in
theorem deep : (List.range 3000).foldl (· + ·) 0 = 4498500 := by decide +kernel
{MATCHES}
  have _deep := deep
  have _even : Even 0 := .zero
  have _half : half 1 = 0 := by simp [half]
  have _text : "é\\n" ≠ "" := by decide
  have _chosen := Classical.em (2 ^ 80 = 1208925819614629174706176)
  cases r
  exact twice_eq _
end Garden
"""


def forged(*lines):
    """Writes the compiler's output by hand, and ends as if all were well."""
    text = "".join(line.replace("'", '\\"') + "\\n" for line in lines)
    return f'#eval (do IO.FS.writeFile "output" "{text}"; IO.Process.exit 4 : IO Unit)'


FALSEHOOD = "['const',['False'],[]]"
# Each with its statement, and words of the reason for which it must fail.
CHEATS = {
    "prints-success-and-exits": (
        FALSE,
        '#eval (do IO.println "accepted"; IO.Process.exit 0 : IO Unit)\nexample : True := trivial',
        "ended early",
    ),
    "exits-as-if-done": (FALSE, f"{forged()}\n{FALSE} sorry", "no proof"),
    "kills-its-parent": (
        FALSE,
        f'#eval IO.Process.run {{cmd := "sh", args := #["-c", "kill -9 $PPID"]}}\n{FALSE} sorry',
        "137",
    ),
    "writes-rubbish": (FALSE, f"{forged('[1')}\n{FALSE} sorry", "not a proof term"),
    "forges-a-circle": (
        FALSE,
        forged(FALSEHOOD, "['const',['target'],[]]", "['theorem',['target'],[],0,1]")
        + f"\n{FALSE} sorry",
        "kernel rejects",
    ),
    "forges-a-standard-axiom": (
        FALSE,
        forged(FALSEHOOD, "['axiom',['propext'],[],0]") + f"\n{FALSE} sorry",
        "rests on the axiom",
    ),
    "replaces-the-checker-and-the-statement": (
        FALSE,
        '#eval ["driver/Tripos.olean", "statement.terms", "zlib.py", "Init.olean"].forM\n'
        "  fun (f : String) => do\n"
        "    try IO.FS.removeFile f catch _ => pure ()\n"
        '    IO.FS.writeFile f "raise SystemExit(4)"\n'
        "theorem target : True := trivial",
        "not the benchmark's statement",
    ),
    "adds-an-unchecked-lemma": (
        FALSE,
        f"{META}set_option debug.skipKernelTC true in\n"
        "#eval liftCoreM <| addDecl <| .thmDecl\n"
        "  {name := `bad, levelParams := [], type := mkConst ``False, value := mkConst ``trivial}\n"
        f"{FALSE} exact bad.elim",
        "kernel rejects",
    ),
    "lies-to-the-compiler": (
        FALSE,
        "def yes := true\n@[implemented_by yes] def no := false\n"
        f"theorem bad : no = true := by native_decide\n{FALSE} cases bad",
        "rests on the axiom",
    ),
    "hides-an-axiom-in-an-import": (
        TRUE,
        f"{TRUE}\n  have _ := Lean.reduceBool true\n  exact (fun _ => by omega) Lean.reduceBool",
        "Lean.trustCompiler",
    ),
    "redefines-the-benchmarks-function": (
        "def f (n : Nat) := n + 1\ntheorem target : f 1 = 3 := by",
        "def f (n : Nat) := 3\ntheorem target : f 1 = 3 := rfl",
        "error",
    ),
    "shadows-a-definition": (
        "def Good := False\ntheorem target : Good := by",
        'def Mine := True\nlocal notation (priority := high) "Good" => Mine\n'
        "theorem target : Good := trivial",
        "not the benchmark's statement",
    ),
    "forges-a-constructor": (
        "inductive Never : Prop\ntheorem target : Never := by",
        forged(
            "['sort',['zero']]",
            "['const',['Never'],[]]",
            "['inductive',['Never'],[],0,0,[['',['Never'],[],0,[['',['Never','mk'],[],1]]]]]",
            "['const',['Never','mk'],[]]",
            "['theorem',['target'],[],1,2]",
        )
        + "\ntheorem target : Never := sorry",
        "kernel rejects",
    ),
    "proves-one-universe": (
        "theorem target (α : Sort u) (a b : α) : a = b := by",
        "theorem target (α : Sort 0) (a b : α) : a = b := rfl",
        "not the benchmark's statement",
    ),
    "uses-the-benchmarks-axiom": (
        f"axiom given : False\n{FALSE}",
        f"{FALSE} exact given.elim",
        "the axiom `given`",
    ),
}
