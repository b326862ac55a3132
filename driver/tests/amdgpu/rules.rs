//! The rules of the machine combiner, as `rules.txt` lists them, and the other folds of `folds.txt`.

use crate::{compile, interpret, parse, simulate, unoptimised};
use lanec::{
    Emit, Options,
    ir::{
        Operand, Type,
        interpret::{Argument, Launch, Outcome},
        text::Program,
    },
};
use lanec_launch::{Data, Element};

/// Bytes from one input or result to the next.
const STRIDE: usize = 8;
const EDGES: usize = 10;
/// What the interpreter stores for poison.
const POISON: u8 = 0xa5;
const RULES: &str = include_str!("rules.txt");
const FOLDS: &str = include_str!("folds.txt");

struct Example {
    line: &'static str,
    fires: bool,
    rule: &'static str,
    processor: &'static str,
    options: Vec<&'static str>,
    input: &'static str,
    result: &'static str,
    body: &'static str,
}

fn examples(table: &'static str) -> impl Iterator<Item = Example> {
    table.lines().filter(|line| line.starts_with(['+', '-'])).map(|line| {
        let (head, body) = line.split_once(" : ").unwrap();
        let [sign, rule, target, input, "->", result] = head.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let mut options: Vec<&str> = target.split(',').collect();
        Example { line, fires: sign == "+", rule, processor: options.remove(0), options, input, result, body }
    })
}

fn ty(name: &str) -> Type {
    parse(&format!("lir 1\nfunction @f({name})"))
        .module
        .symbols
        .values()
        .next()
        .unwrap()
        .as_function()
        .unwrap()
        .signature
        .params[0]
        .ty
}

/// The edge values of a lane. With `exact`, products and sums need no rounding; with `normal`, none is denormal.
fn edges(lane: Type, exact: bool, normal: bool) -> [u64; EDGES] {
    let top = 1 << (lane.bits() - 1);
    if lane.is_int() {
        return [0, 1, 9, 31, 0x1234_5678_9abc_def0, 0xff80, top - 1, top, u64::MAX - 6, u64::MAX]
            .map(|bits| bits & lane.lane_mask());
    }
    let bits = |number| Operand::float(lane, number).as_const().unwrap();
    let (infinity, plain) = (bits(f64::INFINITY), [0.0, -0.0, 1.0, -2.5, 0.75, f64::NEG_INFINITY, f64::NAN].map(bits));
    let hard = [if normal { bits(0.1) } else { 1 }, infinity - 1, infinity | 1];
    let rest = if exact { [3.0, f64::INFINITY, -7.0].map(bits) } else { hard };
    [&plain[..], &rest].concat().try_into().unwrap()
}

impl Example {
    /// Each group has one pair of uniform inputs. A third of the lanes is off.
    fn kernel(&self, body: &str) -> String {
        let (input, result) = (self.input, self.result);
        let access = |name| format!("[space=1 size={} align=8", ty(name).bytes());
        let load = |name: &str, index: &str, buffer: &str| {
            format!(
                "%{name}.at:p64.1 = ptr_add %{buffer}, %{index}\n%{name}:{input} = load{} unclobbered] %{name}.at",
                access(input)
            )
        };
        let loads =
            [("a", "row", "as"), ("b", "row", "bs"), ("c", "row", "cs"), ("s", "pair", "as"), ("t", "pair", "bs")];
        format!(
            r#"lir 1
            variable[internal align=8 space=3 size=1024] @shared = ""
            function[kernel] @kernel(p64.1, p64.1, p64.1, p64.1) "amdgpu-ieee"="{ieee}" {{[{mode}]
            entry:
              %as:p64.1, %bs:p64.1, %cs:p64.1, %results:p64.1 = params
              %lane:i32 = local_id 0:i32
              %group:i32 = group_id 0:i32
              %third:i32 = urem %lane, 3:i32
              %on:i1 = icmp[ne] %third, 0:i32
              %in.group:i32 = mul %lane, 8:i32
              %own:p32.3 = ptr_add @shared:p32.3, %in.group
              %group.at:i32 = mul %group, {group_bytes}:i32
              %at:i32 = add %group.at, %in.group
              %row:i64 = zext %at
              %pair.at:i32 = mul %group, 88:i32
              %pair:i64 = zext %pair.at
              branch %on, body, end
            body:
              {loads}
              {body}
              %out:p64.1 = ptr_add %results, %row
              store{store}] %out, %r
              jump end
            end:
              return
            }}"#,
            ieee = !self.options.contains(&"fast"),
            mode = if self.options.contains(&"flush") { "flush_f32" } else { "" },
            group_bytes = EDGES * EDGES * STRIDE,
            loads = loads.map(|(name, index, buffer)| load(name, index, buffer)).join("\n"),
            body = body.replace(" ; ", "\n").replace(":T", &format!(":{input}")),
            store = access(result),
        )
    }

    /// All triples of edge values. The lanes of a vector take different ones.
    fn launch(&self) -> Launch {
        let (ty, rows) = (ty(self.input), EDGES.pow(3));
        let edges = edges(ty.lane(), self.options.contains(&"fused"), self.options.contains(&"flush"));
        let column = |step: usize| {
            let lanes = |row: usize| {
                (0..ty.lanes())
                    .map(move |lane| edges[(row / step + lane as usize * 3) % EDGES] << (lane * ty.lane_bits()))
            };
            (0..rows).flat_map(|row| lanes(row).sum::<u64>().to_le_bytes()).collect()
        };
        let buffers = [column(1), column(EDGES), column(EDGES * EDGES), vec![0; rows * STRIDE]];
        let args = buffers.map(|bytes| Argument::Buffer(Data { element: Element::U8, bytes }));
        Launch::linear("kernel", EDGES as u32, (EDGES * EDGES) as u32, args.into())
    }

    /// The lanes of all results, with one pattern for every NaN.
    fn lanes(&self, outcome: &Outcome) -> Vec<Option<u64>> {
        let (ty, bytes) = (ty(self.result), &outcome.args[3].as_ref().unwrap().bytes);
        let lanes =
            bytes.chunks(STRIDE).flat_map(|row| row.chunks(ty.lane().bytes() as usize).take(ty.lanes() as usize));
        let value = |lane: &[u8]| {
            let bits = lane.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            if Operand::constant(ty.lane(), bits).as_float().is_some_and(f64::is_nan) { u64::MAX } else { bits }
        };
        lanes.map(|lane| lane.iter().any(|&byte| byte != POISON).then(|| value(lane))).collect()
    }

    fn firings(&self, program: &Program, options: &Options) -> usize {
        let rules = &compile(program, options).functions[0].rules;
        rules.iter().filter(|rule| rule.name == self.rule).map(|rule| rule.fired as usize).sum()
    }

    fn occurrences(&self, program: &Program, options: &Options) -> usize {
        let text = compile(program, &Options { emit: Emit::Assembly, ..options.clone() }).bytes;
        String::from_utf8(text).unwrap().matches(&self.rule.replace('~', " ")).count()
    }

    /// Runs it with and without the combiner, and sees by `count` whether it fires.
    fn check(&self, count: Counter) -> Result<(), String> {
        let (program, launch) = (parse(&self.kernel(self.body)), self.launch());
        let expected = self.lanes(&interpret(&program, &launch, if self.processor == "gfx900" { 64 } else { 32 }));
        let with = unoptimised(Options::for_target(self.processor));
        let without = Options { pipeline: with.pipeline.clone().skip("combine"), ..with.clone() };
        for options in [&without, &with] {
            let found = self.lanes(&simulate(&compile(&program, options), &launch)?);
            let wrong =
                expected.iter().zip(&found).position(|(expected, found)| expected.is_some() && expected != found);
            if let Some(at) = wrong {
                return Err(format!("lane {at} is {:x?}, not {:x?}", found[at], expected[at]));
            }
        }
        // What fires on the code around the example does not count.
        let size = ty(self.result).bytes();
        let frame = parse(&self.kernel(&format!("%r:{} = load[space=1 size={size} align=8] %c.at", self.result)));
        match count(self, &program, &with) > count(self, &frame, &with) {
            fires if fires == self.fires => Ok(()),
            fires => Err(format!("it {}", if fires { "fires" } else { "does not fire" })),
        }
    }
}

type Counter = fn(&Example, &Program, &Options) -> usize;

fn check_all(table: &'static str, count: Counter) {
    let failure = |example: Example| Some(format!("{}\n  {}", example.line, example.check(count).err()?));
    let failures: Vec<String> = examples(table).filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn rules_keep_results_and_heed_their_conditions() {
    check_all(RULES, Example::firings);
}

#[test]
fn folds_keep_results_and_heed_their_conditions() {
    check_all(FOLDS, Example::occurrences);
}

#[test]
fn every_rule_has_an_example_and_a_counterexample() {
    for rule in lanec_isel_amdgpu::combine::rules() {
        for fires in [true, false] {
            assert!(
                examples(RULES).any(|example| (example.rule, example.fires) == (rule.name, fires)),
                "{}: {fires}",
                rule.name
            );
        }
    }
}
