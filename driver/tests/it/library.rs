use crate::{DOT, SAXPY, SAXPY_R600};
use lanec::{
    Compiler, CustomPass, Emit, Error, Observer, Options, PassInfo, Pipeline,
    ir::{ErrorKind, Stage},
};
use std::sync::{Arc, Mutex};

fn compile(input: &str, options: &Options) -> lanec::Result<Vec<u8>> {
    Compiler::default().compile(input.as_bytes(), options).map(|output| output.bytes)
}

/// The names of the functions that get code.
fn compiled_names(input: &str, target: &str) -> Vec<String> {
    let options = Options { statistics: true, verify_each: true, ..Options::for_target(target) };
    let output = Compiler::default().compile(input.as_bytes(), &options).unwrap();
    output.functions.into_iter().map(|function| function.name).collect()
}

/// The one function of `example`, many times under different names.
fn repeated(example: &str, name: &str) -> String {
    let function = &example[example.find("define").unwrap()..example.find("attributes").unwrap()];
    (0..60)
        .map(|copy| function.replace(name, &format!("{name}{copy}")))
        .fold(example.to_owned(), |all, next| all + &next)
}

#[test]
fn threads_do_not_change_the_bytes() {
    for input in [repeated(SAXPY, "@saxpy"), repeated(SAXPY_R600, "@saxpy"), repeated(DOT, "@dot")] {
        let [alone, together] =
            [1, 8].map(|threads| compile(&input, &Options { threads, ..Options::default() }).unwrap());
        assert!(alone == together);
    }
}

/// `ping` and `pong` call each other, so inlining must pick the same call to keep.
#[test]
fn the_order_of_functions_does_not_change_the_bytes() {
    let calling = |name: &str, step: u32, other: &str| {
        format!(
            "define i32 @{name}(i32 %n) {{\n%more = icmp ugt i32 %n, {step}\nbr i1 %more, label %on, label %end
            on:\n%less = sub i32 %n, {step}\n%r = call i32 @{other}(i32 %less)\n%s = xor i32 %r, %n\nret i32 %s
            end:\nret i32 %n\n}}\n"
        )
    };
    let kernel = |name: &str, convention: &str, callee: &str| {
        format!(
            "define {convention} void @{name}(ptr %p, i32 %n) {{
            %r = call i32 @{callee}(i32 %n)\nstore i32 %r, ptr %p\nret void\n}}\n"
        )
    };
    for (target, convention, last) in
        [("gfx1100", "amdgpu_kernel", "ping"), ("cortex-m55", "", "ping"), ("redwood", "amdgpu_kernel", "end")]
    {
        let mut functions = [
            kernel("b", convention, "ping"),
            calling("ping", 1, "pong"),
            calling("pong", 2, last),
            kernel("a", convention, "pong"),
            "define i32 @end(i32 %n) {\nret i32 7\n}\n".to_owned(),
        ];
        let options = Options::for_target(target);
        let forwards = compile(&functions.concat(), &options).unwrap();
        functions.reverse();
        assert!(compile(&functions.concat(), &options).unwrap() == forwards, "{target}");
    }
}

#[test]
fn functions_that_name_a_section_keep_their_order() {
    let input = ["z", "a"].map(|name| format!("define void @{name}() section \".init\" {{\nret void\n}}\n")).concat();
    let text = compile(&input, &Options { emit: Emit::Assembly, ..Options::for_target("cortex-m55") }).unwrap();
    let text = String::from_utf8(text).unwrap();
    assert!(text.find("\nz:").unwrap() < text.find("\na:").unwrap(), "{text}");
}

#[test]
fn the_first_error_wins_on_any_number_of_threads() {
    let input = repeated(SAXPY, "@saxpy").replace("%group, 6", "%missing, 6");
    let Err(Error::Input(error)) = compile(&input, &Options { threads: 8, ..Options::default() }) else { panic!() };
    assert_eq!(error.origin().offset(), input.find("%missing"));
}

#[test]
fn a_kept_compiler_gives_what_a_fresh_one_gives() {
    let (mut compiler, options) = (Compiler::default(), Options::default());
    for input in [SAXPY, DOT, SAXPY, SAXPY_R600, DOT] {
        assert!(compiler.compile(input.replace("ret ", "rat ").as_bytes(), &options).is_err());
        assert!(compiler.compile(input.as_bytes(), &options).unwrap().bytes == compile(input, &options).unwrap());
    }
}

#[test]
fn ir_as_read_compiles_to_the_same_object() {
    let as_read = Options { emit: Emit::Ir, pipeline: Pipeline::default().only([""; 0]), ..Options::default() };
    for input in [SAXPY, SAXPY_R600, DOT] {
        let text = String::from_utf8(compile(input, &as_read).unwrap()).unwrap();
        assert!(compile(&text, &Options::default()).unwrap() == compile(input, &Options::default()).unwrap());
    }
}

#[test]
fn a_gpu_function_gets_code_only_if_a_call_of_it_stays() {
    let input = "
        define i32 @unused(i32 %n) {\n ret i32 %n\n }
        define i32 @leaf(i32 %n) {\n %m = mul i32 %n, %n\n ret i32 %m\n }
        define i32 @apart(i32 %n) noinline {\n %m = call i32 @leaf(i32 %n)\n ret i32 %m\n }
        define i32 @middle(i32 %n) {\n %m = call i32 @apart(i32 %n)\n ret i32 %m\n }
        define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %n) {
          %m = call i32 @middle(i32 %n)
          store i32 %m, ptr addrspace(1) %out
          ret void
        }";
    assert_eq!(compiled_names(input, "gfx1100"), ["apart", "kernel"]);
    assert_eq!(compiled_names(input, "redwood"), ["kernel"]);
}

#[test]
fn inlining_without_end_is_refused() {
    let level = |n: u32| {
        let calls = format!("call void @f{}(ptr addrspace(1) %p)\n", n + 1).repeat(if n == 0 { 5000 } else { 40 });
        format!(
            "define {} void @f{n}(ptr addrspace(1) %p) {{\n{calls} ret void\n}}\n",
            if n == 0 { "amdgpu_kernel" } else { "" }
        )
    };
    let leaf = "define void @f3(ptr addrspace(1) %p) {\n store volatile i32 0, ptr addrspace(1) %p\n ret void\n}";
    let result = compile(&((0..3).map(level).collect::<String>() + leaf), &Options::for_target("gfx1100"));
    assert!(matches!(result, Err(Error::Input(error)) if error.kind() == ErrorKind::Limit));
}

#[test]
fn a_pipeline_drops_a_pass_and_adds_one() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let own = CustomPass::new(PassInfo { name: "own", summary: "", stage: Stage::Selected }, |func, _| {
        func.expect_stage(Stage::Selected, "own")
    });
    let options = Options {
        pipeline: Pipeline::default().insert_before("schedule", own).skip("schedule"),
        observer: Some(Observer::new(move |event| log.lock().unwrap().push(event.pass))),
        ..Options::default()
    };
    compile(SAXPY, &options).unwrap();
    let standard = lanec::passes(Some("gfx1100")).unwrap();
    let expected = standard.iter().map(|pass| if pass.name == "schedule" { "own" } else { pass.name });
    assert_eq!(*seen.lock().unwrap(), ["read"].into_iter().chain(expected).chain(["encode"]).collect::<Vec<_>>());
}

#[test]
fn a_panic_becomes_an_error_that_names_the_pass() {
    let own =
        CustomPass::new(PassInfo { name: "own", summary: "", stage: Stage::Generic }, |_, _| panic!("on purpose"));
    let options = Options { pipeline: Pipeline::default().insert_after("inline", own), ..Options::default() };
    assert_eq!(compile(SAXPY, &options).unwrap_err().to_string(), "internal error in `own` on `saxpy`: on purpose");
}

#[test]
fn every_pass_refuses_a_function_of_another_stage() {
    for (input, processor) in [(SAXPY, "gfx1100"), (SAXPY_R600, "redwood"), (DOT, "cortex-m55")] {
        let passes = lanec::passes(Some(processor)).unwrap();
        let is_generic_too = |name| passes.iter().any(|pass| pass.name == name && pass.stage == Stage::Generic);
        for pass in passes.iter().filter(|pass| !is_generic_too(pass.name)) {
            let options =
                Options { emit: Emit::Ir, pipeline: Pipeline::default().only([pass.name]), ..Options::default() };
            let result = compile(input, &options);
            assert!(
                matches!(&result, Err(Error::Input(error)) if error.kind() == ErrorKind::Stage),
                "{}: {:?}",
                pass.name,
                result.err()
            );
        }
    }
}
