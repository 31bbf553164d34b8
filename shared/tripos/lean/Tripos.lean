/-
The three steps of checking a proof. Each runs in a sandbox of its own.

* `statement` compiles the benchmark's text, and writes out the theorem's type with the
  definitions that the type rests on.
* `proof` compiles the response, which runs its code, and writes out the theorem's proof term.
* `decide` reads both as data, and sends them to the kernel. It loads no `.olean` file that the
  response could have written, since those are raw memory that Lean maps without any check.

Imports are the operator's own files. They are mapped, and never written out or checked again.
-/
-- No more than is needed: all of `Lean` takes three times as long to load.
import Lean.Elab.Command
open Lean Elab

namespace Tripos

def refuse (reason : String) : IO α := throw (IO.userError reason)

/-! ## Declarations as lines of JSON. A term names its parts by their positions. -/

def nameJson (name : Name) : Json := .arr (parts name)
where parts : Name → Array Json
  | .anonymous => #[]
  | .str p s => (parts p).push (toJson s)
  | .num p n => (parts p).push (toJson n)

def levelJson : Level → Json
  | .succ l => .arr #["succ", levelJson l]
  | .max a b => .arr #["max", levelJson a, levelJson b]
  | .imax a b => .arr #["imax", levelJson a, levelJson b]
  | .param n => .arr #["param", nameJson n]
  | _ => .arr #["zero"]

structure Written where
  terms : Std.HashMap Expr Nat := {}
  count : Nat := 0
  names : NameSet := {}

structure Writer where
  env : Environment
  file : IO.FS.Handle
  rename : Name → Name := id

abbrev WriteM := ReaderT Writer (StateRefT Written IO)

def line (parts : Array Json) : WriteM Unit := do (← read).file.putStrLn (Json.arr parts).compress

mutual
partial def writeTerm (e : Expr) : WriteM Json := do
  if let .mdata _ inner := e then return ← writeTerm inner
  if let some position := (← get).terms[e]? then return toJson position
  let parts : Array Json ← match e with
    | .bvar i => pure #[.str "bvar", toJson i]
    | .sort l => pure #[.str "sort", levelJson l]
    | .const n ls => do
      writeConstant n
      pure #[.str "const", nameJson ((← read).rename n), toJson (ls.map levelJson)]
    | .app f a => do pure #[.str "app", ← writeTerm f, ← writeTerm a]
    | .lam _ t b _ => do pure #[.str "fun", ← writeTerm t, ← writeTerm b]
    | .forallE _ t b _ => do pure #[.str "all", ← writeTerm t, ← writeTerm b]
    | .letE _ t v b _ => do pure #[.str "let", ← writeTerm t, ← writeTerm v, ← writeTerm b]
    | .lit (.natVal n) => pure #[.str "nat", toJson n]
    | .lit (.strVal s) => pure #[.str "string", toJson s]
    | .proj n i s => do pure #[.str "proj", nameJson n, toJson i, ← writeTerm s]
    | _ => refuse "The proof has a hole in it."
  line parts
  modifyGet fun s =>
    (toJson s.count, { s with terms := s.terms.insert e s.count, count := s.count + 1 })

partial def writeHead (kind : String) (info : ConstantInfo) : WriteM (Array Json) := do
  let name := nameJson ((← read).rename info.name)
  return #[toJson kind, name, toJson (info.levelParams.map nameJson), ← writeTerm info.type]

/-- Writes what the constant uses, and then the constant, unless it is imported. -/
partial def writeConstant (name : Name) : WriteM Unit := do
  let env := (← read).env
  if env.const2ModIdx.contains name || (← get).names.contains name then return
  let find (n : Name) : IO ConstantInfo := (env.find? n).getDM (refuse s!"`{n}` is not declared.")
  let mark (n : Name) : WriteM Unit := modify fun s => { s with names := s.names.insert n }
  let info ← find name
  match info with
  | .ctorInfo v => writeConstant v.induct
  | .recInfo v => v.all.forM writeConstant
  | .inductInfo v =>
    v.all.forM mark
    let types ← v.all.mapM fun n => do
      let type ← find n
      let constructors ← type.inductiveVal!.ctors.mapM fun c => do writeHead "" (← find c)
      return (← writeHead "" type).push (toJson constructors)
    line ((← writeHead "inductive" info) ++ #[toJson v.numParams, toJson types])
  | .defnInfo v =>
    mark name
    let height := match v.hints with | .opaque => 0 | .abbrev => 1 | .regular h => h.toNat + 2
    line ((← writeHead "def" info) ++ #[← writeTerm v.value, toJson height])
  | .thmInfo v => mark name; line ((← writeHead "theorem" info).push (← writeTerm v.value))
  | .opaqueInfo v => mark name; line ((← writeHead "opaque" info).push (← writeTerm v.value))
  | _ => mark name; line (← writeHead "axiom" info)
end

def readName (json : Json) : Except String Name := do
  (← json.getArr?).foldlM (init := .anonymous) fun name part =>
    (name.str <$> part.getStr?) <|> (name.num <$> part.getNat?)

def readList (json : Json) (item : Json → Except String α) : Except String (List α) := do
  (← json.getArr?).toList.mapM item

partial def readLevel (json : Json) : Except String Level := do
  let part := json.getArrVal?
  match ← (← part 0).getStr? with
  | "zero" => return .zero
  | "succ" => return .succ (← readLevel (← part 1))
  | "max" => return .max (← readLevel (← part 1)) (← readLevel (← part 2))
  | "imax" => return .imax (← readLevel (← part 1)) (← readLevel (← part 2))
  | _ => return .param (← readName (← part 1))

/-- There is no way to write a free variable, a metavariable, a recursor or anything `unsafe`. -/
def readLine (terms : Array Expr) (json : Json) : Except String (Expr ⊕ Declaration) := do
  let part := json.getArrVal?
  let termOf (of : Json) (i : Nat) : Except String Expr := do
    terms[← (← of.getArrVal? i).getNat?]?.getDM (throw "a term is used before it is given")
  let term := termOf json
  -- The kernel keeps these in machine words.
  let index (i : Nat) : Except String Nat := do
    let n ← (← part i).getNat?
    if n < 500000 then pure n else throw "an index is out of range"
  let head (of : Json) : Except String ConstantVal := do
    let levelParams ← readList (← of.getArrVal? 2) readName
    return { name := ← readName (← of.getArrVal? 1), levelParams, type := ← termOf of 3 }
  match ← (← part 0).getStr? with
  | "app" => return .inl (.app (← term 1) (← term 2))
  | "bvar" => return .inl (.bvar (← index 1))
  | "sort" => return .inl (.sort (← readLevel (← part 1)))
  | "const" => return .inl (.const (← readName (← part 1)) (← readList (← part 2) readLevel))
  | "fun" => return .inl (.lam `x (← term 1) (← term 2) .default)
  | "all" => return .inl (.forallE `x (← term 1) (← term 2) .default)
  | "let" => return .inl (.letE `x (← term 1) (← term 2) (← term 3) false)
  | "nat" => return .inl (.lit (.natVal (← (← part 1).getNat?)))
  | "string" => return .inl (.lit (.strVal (← (← part 1).getStr?)))
  | "proj" => return .inl (.proj (← readName (← part 1)) (← index 2) (← term 3))
  | "axiom" => return .inr (.axiomDecl { ← head json with isUnsafe := false })
  | "theorem" => return .inr (.thmDecl { ← head json with value := ← term 4 })
  | "opaque" => return .inr (.opaqueDecl { ← head json with value := ← term 4, isUnsafe := false })
  | "def" =>
    let hints := match ← index 5 with | 0 => .opaque | 1 => .abbrev | h + 2 => .regular h.toUInt32
    return .inr (.defnDecl { ← head json with value := ← term 4, hints, safety := .safe })
  | "inductive" =>
    let types ← readList (← part 5) fun of => do
      let ctors ← readList (← of.getArrVal? 4) fun c => do
        return { name := (← head c).name, type := (← head c).type : Constructor }
      return { name := (← head of).name, type := (← head of).type, ctors : InductiveType }
    if types.isEmpty then throw "an inductive declaration is empty"
    return .inr (.inductDecl (← head json).levelParams (← index 4) types false)
  | kind => throw s!"there is no such thing as {kind}"

def readDeclarations (path : System.FilePath) : IO (Array Declaration) := do
  let file ← IO.FS.Handle.mk path .read
  let mut terms := #[]
  let mut declarations := #[]
  repeat
    let text ← file.getLine
    if text.isEmpty then break
    match Json.parse text >>= readLine terms with
    | .ok (.inl term) => terms := terms.push term
    | .ok (.inr declaration) => declarations := declarations.push declaration
    | .error why => refuse s!"The compiled proof is not a proof term: {why}."
  return declarations

/-! ## Axioms -/

def standardAxioms := [``propext, ``Quot.sound, ``Classical.choice]

/-- The first axiom that these declare, or reach through the imports, and that is not standard.
`clean` holds the imported constants that are known to reach none. -/
def otherAxiom (env : Environment) (clean : IO.Ref (Std.HashSet Name))
    (declarations : Array Declaration) : IO (Option Name) := do
  let mut waiting : Array Name := #[]
  for declaration in declarations do
    if let .axiomDecl v := declaration then return v.name
    waiting ← declaration.foldExprM (fun names e => pure (names ++ e.getUsedConstants)) waiting
  let mut seen ← clean.get
  while !waiting.isEmpty do
    let name := waiting.back!
    waiting := waiting.pop
    if seen.contains name then continue
    seen := seen.insert name
    let some info := env.find? name | continue
    waiting := waiting ++ info.type.getUsedConstants
    match info with
    | .axiomInfo _ => unless standardAxioms.contains name do return name
    | .defnInfo v => waiting := waiting ++ v.value.getUsedConstants
    | .thmInfo v => waiting := waiting ++ v.value.getUsedConstants
    | .opaqueInfo v => waiting := waiting ++ v.value.getUsedConstants
    | .inductInfo v => waiting := waiting ++ v.ctors ++ v.all
    | .recInfo v => waiting := waiting ++ v.all
    | _ => pure ()
  clean.set seen
  return none

def axiomText (name : Name) : String :=
  if name == ``sorryAx then "`sorry`"
  else s!"the axiom `{name}`. Only `propext`, `Quot.sound` and `Classical.choice` are allowed, \
    which also rules out `native_decide`"

/-! ## Compiling -/

structure Compiled where
  state : Command.State
  /-- Each command that ran, with the state before it. -/
  commands : Array (Syntax × Command.State) := #[]
  errors : Array String := #[]

def declaredName (command : Syntax) : Option Name :=
  (command.find? (·.isOfKind ``Parser.Command.declId)).map (·[0].getId)

def hasSorry (command : Syntax) : Bool :=
  (command.find? fun part => part.isAtom && ["sorry", "admit"].contains part.getAtomVal).isSome

/-- A command's tokens, without its comments. -/
partial def tokens (stx : Syntax) (found : Array String := #[]) : Array String :=
  match stx with
  | .atom _ text => found.push text
  | .ident _ _ name _ => found.push name.toString
  | _ => if stx.isOfKind ``Parser.Command.docComment then found
    else stx.getArgs.foldl (fun found part => tokens part found) found

def compile (start : Command.State) (file text : String)
    (skips : Syntax → Command.State → IO Bool := fun _ _ => pure false) : IO Compiled := do
  let input := Parser.mkInputContext text file
  let mut done : Compiled := { state := start }
  let mut position : Parser.ModuleParserState := {}
  repeat
    let before := { done.state with messages := {} }
    let scope := before.scopes.head!
    let (command, next, unparsed) := Parser.parseCommand input
      { env := before.env, options := scope.opts, currNamespace := scope.currNamespace,
        openDecls := scope.openDecls } position {}
    let mut messages := unparsed.toList
    unless Parser.isTerminalCommand command && !command.isOfKind ``Parser.Command.import do
      unless ← skips command before do
        let state ← IO.mkRef before
        let context : Command.Context := {
          cmdPos := position.pos, fileName := file, fileMap := input.fileMap,
          snap? := none, cancelTk? := none }
        let outcome ← ((Command.elabCommandTopLevel command).run context state).toBaseIO
        if let .error why := outcome then refuse (← why.toMessageData.toString)
        let after ← state.get
        messages := messages ++ after.messages.toList
        done := { done with state := after, commands := done.commands.push (command, before) }
    for message in messages do
      if message.severity matches .error then
        done := { done with errors := done.errors.push (← message.toString) }
    if Parser.isTerminalCommand command then break
    position := next
  return done

def Compiled.orRefuse (done : Compiled) : IO Compiled :=
  if done.errors.isEmpty then pure done else refuse (String.join done.errors.toList)

def fullName (command : Syntax) (state : Command.State) : Option Name :=
  (declaredName command).map fun name =>
    if (`_root_).isPrefixOf name then name.replacePrefix `_root_ .anonymous
    else state.scopes.head!.currNamespace ++ name

def findDeclared (env : Environment) (name : Name) : Option ConstantInfo :=
  env.find? (mkPrivateName env name) <|> env.find? name

structure Problem where
  /-- Of the theorem, which is the last declaration. -/
  name : Name
  before : Array (Syntax × Command.State)
  /-- The state in which the theorem is stated. -/
  ready : Command.State
  env : Environment

def compileProblem (env : Environment) (file : System.FilePath) : IO Problem := do
  let done ← (← compile (Command.mkState env) "statement" (← IO.FS.readFile file)).orRefuse
  let untilLast := done.commands.popWhile fun (command, _) => (declaredName command).isNone
  let some (command, ready) := untilLast.back? | refuse "It has no named theorem."
  let name := (fullName command ready).get!
  return { name, before := untilLast.pop, ready, env := done.state.env }

def writeStatement (env : Environment) (clean : IO.Ref (Std.HashSet Name))
    (source : System.FilePath) : IO Unit := do
  let problem ← compileProblem env source
  let some info@(.thmInfo _) := findDeclared problem.env problem.name
    | refuse s!"Its last declaration, `{problem.name}`, is not a theorem."
  -- Lean names a statement's `match` after the theorem. The proof may use that name for another.
  let rename n := if n != info.name && problem.env.contains n && !problem.ready.env.contains n
    then Name.num n 0 else n
  let file ← IO.FS.Handle.mk "output" .write
  let write : WriteM Unit := do line (← writeHead "axiom" info)
  (write { env := problem.env, file, rename }).run' {}
  file.flush
  let declarations ← readDeclarations "output"
  let type := Declaration.thmDecl { info.toConstantVal with value := info.type }
  if let some name ← otherAxiom env clean (declarations.pop.push type) then
    refuse s!"No proof of it could count, because the statement itself rests on {axiomText name}."

/-- The response goes on from the benchmark's own definitions, whether or not it repeats them. -/
def writeProof (env : Environment) : IO Unit := do
  let mut problem ← compileProblem env "statement.lean"
  -- A lemma that the benchmark leaves open is the response's to prove.
  let isOpen (command : Syntax) := hasSorry command && (declaredName command).isSome
  if problem.before.any (isOpen ·.1) then
    let text ← IO.FS.readFile "statement.lean"
    let left ← IO.mkRef problem.before.size
    let done ← compile (Command.mkState env) "statement" text fun command _ =>
      left.modifyGet fun n => (n == 0 || isOpen command, n - 1)
    problem := { problem with before := done.commands, ready := done.state }
  let unseen ← IO.mkRef (problem.before.toList.map (tokens ·.1))
  let defined := problem.before.filterMap fun (command, state) => fullName command state
  let isRepeat (command : Syntax) (state : Command.State) : IO Bool := do
    if let some name := fullName command state then
      if defined.contains name then return true
    unseen.modifyGet fun all => (all.contains (tokens command), all.erase (tokens command))
  let done ← (← compile problem.ready "proof" (← IO.FS.readFile "response.lean") isRepeat).orRefuse
  let env := done.state.env
  let some info := findDeclared env problem.name
    | refuse s!"The proof does not declare the theorem `{problem.name}`."
  let file ← IO.FS.Handle.mk "output" .write
  (writeConstant info.name { env, file }).run' {}
  file.flush

/-! ## Deciding -/

def namesOf : Declaration → List Name
  | .axiomDecl v => [v.name]
  | .defnDecl v => [v.name]
  | .thmDecl v => [v.name]
  | .opaqueDecl v => [v.name]
  | .inductDecl _ _ types _ => types.map (·.name)
  | _ => []

def add (env : Environment) (declaration : Declaration) : IO Environment := do
  -- The sandbox limits time and memory. A proof may rightly have raised Lean's own limits.
  let options := maxRecDepth.set (maxHeartbeats.set {} 0) 0
  match env.toKernelEnv.addDecl options declaration with
  | .ok checked => pure (.ofKernelEnv checked)
  | .error why => refuse s!"The kernel rejects the proof: {← (why.toMessageData {}).toString}"

/-- Gives the reason why the proof does not count, if there is one. It raises only for a fault
that is not the proof's. -/
def decide (imported : Environment) : IO (Option String) := do
  let trusted ← readDeclarations "statement.terms"
  let some (.axiomDecl target) := trusted.back? | refuse "The compiled statement has no theorem."
  let env ← trusted.pop.foldlM add imported
  let benchmarks := trusted.pop.toList.flatMap namesOf
  try
    let given := (← readDeclarations "proof.terms").filter fun declaration =>
      !(namesOf declaration).any benchmarks.contains
    let some proved := given.back?.bind (namesOf · |>.head?) | refuse "There is no proof."
    let claim := Declaration.thmDecl { target.toConstantVal with
      name := .num target.name 1, value := .const proved (target.levelParams.map .param) }
    -- First, because the kernel would run compiled code for `Lean.reduceBool`.
    if let some name ← otherAxiom imported (← IO.mkRef {}) (trusted.pop ++ given.push claim) then
      refuse s!"The proof rests on {axiomText name}."
    let env ← given.foldlM add env
    try discard (add env claim) catch _ =>
      refuse s!"What the proof calls `{target.name}` is not the benchmark's statement."
    return none
  catch error => return toString error

/-- Gives the reason for a refusal. For many `statements`, that is the names of the bad ones. -/
def run (env : Environment) (step : String) : IO (Option String) := do
  if step == "decide" then return ← decide env
  let clean ← IO.mkRef {}
  try
    match step with
    | "proof" => writeProof env
    | "statement" => writeStatement env clean "statement.lean"
    | _ =>
      let bad ← (← System.FilePath.readDir "statements").filterM fun entry =>
        try writeStatement env clean entry.path; pure false catch _ => pure true
      unless bad.isEmpty do refuse (" ".intercalate (bad.map (·.fileName)).toList)
    return none
  catch error => return toString error

/-- A command, so that it gets the imports that Lean has mapped. A program that imported them again
would copy them. It exits with 3 and a `reason`, or with 4 when all is well: Lean uses 0 and 1. -/
elab "#tripos " step:str : command => do
  let refusal ← run (← getEnv) step.getString
  refusal.forM (IO.FS.writeFile "reason" ·)
  (IO.Process.exit (if refusal.isSome then 3 else 4) : IO Unit)

end Tripos
