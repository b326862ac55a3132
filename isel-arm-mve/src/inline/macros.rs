//! Macros, repetitions, conditionals and equates: all of assembly text that only rewrites other text.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use lanec_arm_isa::evaluate;
use lanec_ir::{Origin, Result};

use super::statements::{Statement, arguments, is_name_character, replace_names, statements};

/// The deepest nesting of macros, repetitions and conditionals, and of equates that name each other.
const DEPTH_LIMIT: usize = 64;
/// The most bytes by which expansion may lengthen one text.
const GROWTH_LIMIT: usize = 1 << 24;
/// The most bytes that equates may put into one statement. Those that name each other can double it with each step.
const EQUATED_LIMIT: usize = 1 << 16;
/// What each statement counts towards that limit beside its text, so that repeating next to nothing ends soon too.
const STATEMENT_BYTES: usize = 16;

/// The starts of the mnemonics that take no number, but words such as `control` that an equate may be called too.
const KEYWORD_MNEMONICS: [&str; 6] = ["mrs", "msr", "vmrs", "vmsr", "cps", "it"];
/// The directives whose arguments are names, and not their values.
const NAMING_DIRECTIVES: [&str; 10] =
    ["global", "globl", "weak", "hidden", "protected", "local", "type", "section", "pushsection", "syntax"];

#[derive(Debug)]
struct Macro {
    /// The name and the default of each parameter.
    parameters: Vec<(String, String)>,
    /// Whether the last parameter takes all further arguments.
    is_variadic: bool,
    body: Vec<Statement>,
}

/// The macros and equates that a text leaves for later ones.
#[derive(Clone, Debug, Default)]
pub(crate) struct Definitions {
    macros: HashMap<String, Arc<Macro>>,
    /// The names of numbers, which are in brackets, and of registers. Each use takes the latest value.
    values: HashMap<String, String>,
    /// The names of expressions that hold addresses.
    expressions: HashMap<String, String>,
}

impl Definitions {
    /// Those of module-level assembly.
    pub(crate) fn of(text: &str) -> Result<Definitions> {
        let none = Definitions::default();
        let mut expansion = Expansion::new(&none, Origin::UNKNOWN);
        expansion.run(text)?;
        // The names of addresses are symbols of the object, and stay as they are in other texts.
        Ok(Definitions { expressions: HashMap::new(), ..expansion.definitions.into_owned() })
    }
}

/// Whether expansion goes on, or a directive has ended the macro or text at hand.
type Flow = ControlFlow<()>;

/// Counts the bytes that equates put into one statement.
#[derive(Default)]
struct Equated(Cell<usize>);

impl Equated {
    /// `value`, while that stays within the limit.
    fn admit<'v>(&self, value: Option<&'v String>) -> Option<&'v String> {
        self.0.update(|bytes| bytes.saturating_add(value.map_or(0, String::len)));
        value.filter(|_| self.0.get() <= EQUATED_LIMIT)
    }

    /// The count, unless it has passed the limit.
    fn bytes(&self, statement: &Statement, origin: Origin) -> Result<usize> {
        let too_long = || statement.error(origin, "equates lengthen this by more than 64 KiB, or name themselves");
        Some(self.0.get()).filter(|&bytes| bytes <= EQUATED_LIMIT).ok_or_else(too_long)
    }
}

/// Expands one assembly text.
pub(crate) struct Expansion<'a> {
    definitions: Cow<'a, Definitions>,
    origin: Origin,
    statements: Vec<Statement>,
    labels: HashSet<String>,
    /// How many macros have been called, which `\@` stands for.
    calls: usize,
    allowance: usize,
}

impl<'a> Expansion<'a> {
    /// Errors are reported at `origin`.
    pub(crate) fn new(definitions: &'a Definitions, origin: Origin) -> Self {
        let definitions = Cow::Borrowed(definitions);
        Expansion { definitions, origin, statements: Vec::new(), labels: HashSet::new(), calls: 0, allowance: 0 }
    }

    /// The labels, instructions and directives that `text` stands for. Each equate is left as a `.set`.
    pub(crate) fn run(&mut self, text: &str) -> Result<Vec<Statement>> {
        self.allowance = GROWTH_LIMIT + text.len() * (1 + STATEMENT_BYTES);
        let _ = self.block(&statements(text), 0)?;
        let mut expanded = std::mem::take(&mut self.statements);
        // The linker may put another symbol in the place of a weak one.
        for (_, names) in expanded.iter().filter_map(Statement::directive).filter(|directive| directive.0 == "weak") {
            arguments(names).for_each(|name| drop(self.definitions.to_mut().expressions.remove(name)));
        }
        expanded.iter_mut().try_for_each(|statement| self.resolve(statement))?;
        Ok(expanded)
    }

    /// Replaces the equates that were defined after `statement`, and those that hold addresses.
    fn resolve(&mut self, statement: &mut Statement) -> Result<()> {
        let (equated, mut resolved) = (Equated::default(), Cow::Borrowed(&*statement));
        for _ in 0..DEPTH_LIMIT {
            let Definitions { values, expressions, .. } = &*self.definitions;
            let text = substitute(&resolved, |name| equated.admit(expressions.get(name).or(values.get(name))));
            equated.bytes(statement, self.origin)?;
            let Some(text) = text else {
                if let Cow::Owned(resolved) = resolved {
                    *statement = resolved;
                }
                return Ok(());
            };
            self.spend(statement, text.len())?;
            resolved = Cow::Owned(statement.rewritten(text));
        }
        Err(statement.error(self.origin, "an equate is defined by itself"))
    }

    fn spend(&mut self, statement: &Statement, bytes: usize) -> Result<()> {
        let too_long = || statement.error(self.origin, "the text grows by more than 16 MiB as it is expanded");
        self.allowance = self.allowance.checked_sub(bytes + STATEMENT_BYTES).ok_or_else(too_long)?;
        Ok(())
    }

    fn spend_on(&mut self, statement: &Statement, equated: &Equated) -> Result<()> {
        match equated.bytes(statement, self.origin)? {
            0 => Ok(()),
            bytes => self.spend(statement, bytes),
        }
    }

    fn block(&mut self, mut rest: &[Statement], depth: usize) -> Result<Flow> {
        while let Some(statement) = rest.split_off_first() {
            if depth > DEPTH_LIMIT {
                return Err(statement.error(self.origin, "macros and conditionals are nested too deeply"));
            }
            self.spend(statement, statement.text.len())?;
            let flow = match statement.directive().map(|directive| directive.0) {
                Some("exitm" | "end") => Flow::Break(()),
                Some(name) if let Some(end) = closer(name) => {
                    let body = enclosed(&mut rest, end, &[]);
                    let body = body.ok_or_else(|| statement.error(self.origin, &format!("`.{end}` is missing")))?;
                    match end {
                        "endif" => self.conditional(statement, body, depth + 1)?,
                        "endr" => self.repeat(statement, body, depth + 1)?,
                        _ => self.define_macro(statement, body),
                    }
                }
                _ => self.plain(statement, depth).map(Flow::Continue)?,
            };
            if flow.is_break() {
                return Ok(flow);
            }
        }
        Ok(Flow::Continue(()))
    }

    /// Any statement that opens no block.
    fn plain(&mut self, statement: &Statement, depth: usize) -> Result<()> {
        let (head, rest) = statement.head();
        if let Some(label) = statement.label() {
            self.labels.insert(label.to_owned());
        } else if let Some((name, value)) = statement.equate() {
            return self.equate(statement, name, value);
        } else if let Some(called) = self.definitions.macros.get(head).cloned() {
            return self.call(statement, &called, depth + 1);
        } else if let Some(register) = rest.strip_prefix(".req") {
            let register = self.definitions.values.get(register.trim()).map_or(register.trim(), String::as_str);
            let register = register.to_owned();
            self.spend(statement, register.len())?;
            self.definitions.to_mut().values.insert(head.to_owned(), register);
            return Ok(());
        }
        match head {
            ".unreq" => drop(self.definitions.to_mut().values.remove(rest)),
            ".purgem" => drop(self.definitions.to_mut().macros.remove(rest)),
            ".err" | ".error" => return Err(statement.error(self.origin, "the text asks for an error")),
            _ => {
                let equated = Equated::default();
                let text = substitute(statement, |name| equated.admit(self.definitions.values.get(name)));
                self.spend_on(statement, &equated)?;
                self.statements.push(text.map_or_else(|| statement.clone(), |text| statement.rewritten(text)));
            }
        }
        Ok(())
    }

    fn equate(&mut self, statement: &Statement, name: &str, value: &str) -> Result<()> {
        let (here, equated) = (format!(".Lhere{}", self.statements.len()), Equated::default());
        let value_of =
            |name: &str| equated.admit(if name == "." { Some(&here) } else { self.definitions.values.get(name) });
        let value = replace_names(value, value_of).unwrap_or_else(|| value.to_owned());
        self.spend_on(statement, &equated)?;
        if value.contains(&here) {
            self.statements.push(statement.rewritten(format!("{here}:")));
        }
        self.statements.push(statement.rewritten(format!(".set {name}, {value}")));
        let Definitions { values, expressions, .. } = self.definitions.to_mut();
        match evaluate(&value) {
            Some(number) => values.insert(name.to_owned(), format!("({number})")),
            None => expressions.insert(name.to_owned(), format!("({value})")),
        };
        Ok(())
    }

    fn number(&self, statement: &Statement, text: &str) -> Result<i64> {
        let equated = Equated::default();
        let replaced = replace_names(text, |name| equated.admit(self.definitions.values.get(name)));
        equated.bytes(statement, self.origin)?;
        evaluate(replaced.as_deref().unwrap_or(text))
            .ok_or_else(|| statement.error(self.origin, &format!("`{text}` is not a number here")))
    }

    /// `body` lies between `test` and its `.endif`.
    fn conditional<'s>(&mut self, mut test: &'s Statement, mut body: &'s [Statement], depth: usize) -> Result<Flow> {
        loop {
            let all = body;
            let arm = enclosed(&mut body, "endif", &["else", "elseif"]);
            match (self.holds(test)?, arm) {
                (true, _) => return self.block(arm.unwrap_or(all), depth),
                (false, Some(arm)) => test = &all[arm.len()],
                (false, None) => return Ok(Flow::Continue(())),
            }
        }
    }

    fn holds(&self, test: &Statement) -> Result<bool> {
        let (name, text) = test.directive().unwrap_or_default();
        let Definitions { values, expressions, .. } = &*self.definitions;
        let is_defined = || values.contains_key(text) || expressions.contains_key(text) || self.labels.contains(text);
        let is_same = || text.split_once(',').is_some_and(|(left, right)| left.trim() == right.trim());
        Ok(match name {
            "else" => true,
            "ifdef" | "ifndef" => is_defined() == (name == "ifdef"),
            "ifb" | "ifnb" => text.is_empty() == (name == "ifb"),
            "ifc" | "ifnc" => is_same() == (name == "ifc"),
            "if" | "elseif" | "ifne" => self.number(test, text)? != 0,
            "ifeq" => self.number(test, text)? == 0,
            "ifgt" => self.number(test, text)? > 0,
            "ifge" => self.number(test, text)? >= 0,
            "iflt" => self.number(test, text)? < 0,
            "ifle" => self.number(test, text)? <= 0,
            _ => return Err(test.error(self.origin, "this conditional is not supported")),
        })
    }

    /// `.rept count`, or `.irp parameter, value, ...`.
    fn repeat(&mut self, statement: &Statement, body: &[Statement], depth: usize) -> Result<Flow> {
        let (name, text) = statement.directive().unwrap_or_default();
        let mut values = arguments(text);
        let (parameter, count) = match name {
            "irp" => (values.next(), values.clone().count() as i64),
            _ => (None, self.number(statement, text)?),
        };
        for _ in 0..count {
            self.spend(statement, 0)?;
            let binding: Vec<_> = parameter.zip(values.next()).into_iter().collect();
            if self.instantiate(body, &binding, depth)?.is_break() {
                return Ok(Flow::Break(()));
            }
        }
        Ok(Flow::Continue(()))
    }

    fn define_macro(&mut self, statement: &Statement, body: &[Statement]) -> Flow {
        let text = statement.head().1.replace(" =", "=").replace("= ", "=");
        let mut words = text.split([',', ' ', '\t']).filter(|word| !word.is_empty());
        let name = words.next().unwrap_or_default().to_owned();
        let parameter = |word: &str| {
            let (name, default) = word.split_once('=').unwrap_or((word, ""));
            (name.split(':').next().unwrap_or(name).to_owned(), default.to_owned())
        };
        let (parameters, is_variadic) = (words.map(parameter).collect(), text.ends_with(":vararg"));
        self.definitions.to_mut().macros.insert(name, Arc::new(Macro { parameters, is_variadic, body: body.into() }));
        Flow::Continue(())
    }

    fn call(&mut self, statement: &Statement, called: &Macro, depth: usize) -> Result<()> {
        let (text, count) = (statement.head().1, called.parameters.len());
        let mut given: Vec<&str> = arguments(text).collect();
        // Spaces part arguments too, where they cannot be those of an expression.
        if count > 1 && text.chars().all(|next| is_name_character(next) || next.is_whitespace()) {
            given = text.split_whitespace().collect();
        }
        let others = given.split_off(given.len().min(count - usize::from(called.is_variadic && count > 0))).join(", ");
        given.extend((!others.is_empty()).then_some(others.as_str()));
        let mut bindings: Vec<(&str, &str)> =
            called.parameters.iter().map(|(name, default)| (name.as_str(), default.as_str())).collect();
        for (position, argument) in given.into_iter().enumerate().filter(|(_, argument)| !argument.is_empty()) {
            let named = argument.split_once('=').and_then(|(name, value)| {
                Some((bindings.iter().position(|binding| binding.0 == name.trim())?, value.trim()))
            });
            let (position, value) = named.unwrap_or((position, argument));
            let surplus = || statement.error(self.origin, "the macro takes fewer arguments");
            bindings.get_mut(position).ok_or_else(surplus)?.1 = value.trim_matches('"');
        }
        let serial = self.calls.to_string();
        self.calls += 1;
        bindings.push(("@", &serial));
        self.instantiate(&called.body, &bindings, depth).map(drop)
    }

    /// Expands `body` with a value in the place of each `\name`.
    fn instantiate(&mut self, body: &[Statement], bindings: &[(&str, &str)], depth: usize) -> Result<Flow> {
        let mut instance = Vec::new();
        for statement in body {
            let mut parts = statement.text.split('\\');
            let mut text = parts.next().unwrap_or_default().to_owned();
            for part in parts {
                let length = part.find(|next: char| !next.is_ascii_alphanumeric() && next != '_').unwrap_or(part.len());
                let (name, rest) = part.split_at(if part.starts_with('@') { 1 } else { length });
                let pieces = match bindings.iter().find(|binding| binding.0 == name) {
                    Some(&(_, value)) => [value, rest],
                    None => part.strip_prefix("()").map_or(["\\", part], |rest| ["", rest]),
                };
                self.spend(statement, pieces[0].len())?;
                text.extend(pieces);
            }
            self.spend(statement, statement.text.len())?;
            instance.extend(statements(&text).into_iter().map(|part| statement.rewritten(part.text)));
        }
        self.block(&instance, depth)
    }
}

/// The text of `statement` with the values of the names in its operands, if `value_of` knows any.
fn substitute<'v>(statement: &Statement, value_of: impl Fn(&str) -> Option<&'v String>) -> Option<String> {
    let (head, operands) = statement.head();
    let is_mnemonic = |start: &&str| head.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start));
    let kept = match statement.directive() {
        Some(("set" | "size", _)) => operands.find(',')?,
        Some((name, _)) if NAMING_DIRECTIVES.contains(&name) => return None,
        _ if statement.label().is_some() => return None,
        _ if KEYWORD_MNEMONICS.iter().any(is_mnemonic) => {
            let register = |name: &str| value_of(name).filter(|value| !value.starts_with('('));
            return Some(format!("{head} {}", replace_names(operands, register)?));
        }
        _ => 0,
    };
    Some(format!("{head} {}{}", &operands[..kept], replace_names(&operands[kept..], value_of)?))
}

/// The directive that ends the block which this one opens.
fn closer(directive: &str) -> Option<&'static str> {
    match directive {
        "macro" => Some("endm"),
        "rept" | "irp" => Some("endr"),
        _ => directive.starts_with("if").then_some("endif"),
    }
}

/// Takes the statements before the first `end`, or one of `stops`, that belongs to no inner block. That is dropped.
fn enclosed<'s>(rest: &mut &'s [Statement], end: &str, stops: &[&str]) -> Option<&'s [Statement]> {
    let mut open = 0;
    let length = rest.iter().position(|statement| {
        let name = statement.directive().unwrap_or_default().0;
        open += i32::from(closer(name) == Some(end)) - i32::from(name == end);
        open < 0 || open == 0 && stops.contains(&name)
    })?;
    Some(&rest.split_off(..=length)?[..length])
}
