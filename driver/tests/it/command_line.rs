use crate::{DOT, SAXPY, SAXPY_R600, folder::Folder};
use lanec::ir::testing::lacks;
use serde_json::{Value, json};

#[test]
fn saxpy_runs_on_every_gpu_and_on_the_interpreter() {
    let (folder, expected) = (Folder::new(), json!([10.5, 21.0, 31.5, 42.0]));
    for target in lanec::processors().filter(|name| !name.starts_with("cortex")) {
        let input = if target.starts_with("gfx") { "saxpy.ll" } else { "saxpy-r600.ll" };
        folder.succeed(&format!("lanec compile examples/{input} --target {target} --verify-each -o out.o"));
        assert_eq!(folder.results("lanec run out.o --launch examples/saxpy.json", 0), expected, "{target}");
        assert!(folder.succeed("lanec disassemble out.o").contains("saxpy"));
    }
    for options in ["", "--interpret", "--interpret --stop-after legalise"] {
        assert_eq!(
            folder.results(&format!("lanec run examples/saxpy.ll --launch examples/saxpy.json {options}"), 0),
            expected
        );
    }
}

#[test]
fn a_shader_goes_from_glsl_to_its_results() {
    if lacks("glslc") {
        return;
    }
    let folder = Folder::new();
    folder.succeed("glslc examples/sum.comp -o sum.spv");
    folder.succeed("lanec compile sum.spv --target gfx1100 -o sum.o");
    assert_eq!(folder.results("lanec run sum.o --launch examples/sum.json", 1), json!([18.0, 9.5]));
    folder.write("four.json", &folder.read("examples/sum.json").replace("[8, 1, 1]", "[4, 1, 1]"));
    assert_eq!(
        folder.results("lanec run sum.spv --target gfx900 --spec 0=4 --launch four.json", 1),
        json!([5.0, 13.0])
    );
}

#[test]
fn bad_input_names_its_place_and_leaves_the_output_alone() {
    let cases = [
        (
            SAXPY[..SAXPY.find("update:").unwrap()].to_owned(),
            "4:1: error: the input ends before this function's closing `}`",
        ),
        (SAXPY.replace("%first, %item", "%first, %nothing"), "9:28: error: the value `%nothing` is undefined here"),
        (SAXPY.replace("ult i32 %i", "ult i64 %i"), "10:26: error: type mismatch: expected `i64`, but `%i` is `i32`"),
        (
            SAXPY.replace("llvm.fmuladd", "llvm.frob"),
            "19:21: error: unknown intrinsic: this target does not support `llvm.frob.f32`",
        ),
    ];
    let folder = Folder::new();
    folder.write("out.o", "old");
    for (input, expected) in cases {
        folder.write("bad.ll", &input);
        let (status, _, errors) = folder.run("lanec compile bad.ll --target gfx1100 -o out.o");
        assert_eq!((status, errors.lines().next().unwrap()), (1, format!("bad.ll:{expected}").as_str()));
        assert!(errors.ends_with("^\n"), "{errors}");
        assert_eq!(folder.read("out.o"), "old");
    }
}

#[test]
fn an_error_in_bitcode_names_its_function_and_its_source_line() {
    if lacks("clang-22") {
        return;
    }
    let folder = Folder::new();
    folder.write("idle.c", "void idle(void) {\n    __asm__(\"wfi\\n frob\");\n}");
    folder.succeed("clang-22 --target=thumbv8.1m.main-none-eabi -g -c -emit-llvm idle.c");
    let (status, _, errors) = folder.run("lanec compile idle.bc --target cortex-m55 -o idle.o");
    assert!(status == 1 && errors.contains("in `idle`: line 2 of the assembly text, `frob`"), "{errors}");
    assert!(errors.ends_with("(from idle.c:2)\n"), "{errors}");
}

#[test]
fn wrong_usage_exits_with_2_and_offers_the_nearest_name() {
    let folder = Folder::new();
    for (line, expected) in [
        ("lanec compile examples/saxpy.ll --target gfx110 -o out.o", "the nearest is `gfx1100`"),
        ("lanec opt examples/saxpy.ll --passes simplfy", "the nearest is `simplify`"),
        ("lanec compile examples/saxpy.ll --skip shedule -o out.o", "the nearest is `schedule`"),
        ("lanec compile examples/saxpy.ll --print-after selct -o out.o", "the nearest is `select`"),
        ("lanec compile examples/saxpy.ll --features cumode -o out.o", "starts with `+` or `-`"),
        ("lanec compile examples/saxpy.ll examples/saxpy.ll -o out", "would both be written"),
        ("lanec compile examples/saxpy.ll -o examples/saxpy.ll", "overwritten by its own output"),
        ("lanec compile examples/saxpy.ll", "--output"),
    ] {
        let (status, _, errors) = folder.run(line);
        assert!(status == 2 && errors.contains(expected), "{line}: {status} {errors}");
    }
}

#[test]
fn one_bad_input_among_many_does_not_stop_the_others() {
    let folder = Folder::new();
    folder.write("bad.ll", "nonsense");
    let (status, _, errors) = folder.run("lanec compile examples/saxpy.ll bad.ll examples/dot.ll -o out");
    assert!(status == 1 && errors.starts_with("bad.ll:1:1:"), "{errors}");
    folder.succeed("lanec compile examples/dot.ll -o dot.o");
    assert_eq!(folder.read("out/dot.o"), folder.read("dot.o"));
    assert!(folder.read("out/saxpy.o").contains("ELF"));
}

#[test]
fn statistics_have_each_family_s_figures() {
    let folder = Folder::new();
    let own: [&[&str]; 3] = [
        &["vgprs", "sgprs", "scratch_bytes", "waves"],
        &["gprs", "alu_groups"],
        &["stack_bytes", "hardware_loops", "tail_predicated_loops"],
    ];
    for (input, own) in [SAXPY, SAXPY_R600, DOT].into_iter().zip(own) {
        folder.write("in.ll", input);
        let statistics: Value =
            serde_json::from_str(&folder.succeed("lanec compile in.ll -o out.o --stats -")).unwrap();
        let function = &statistics["functions"][0];
        assert!(
            ["instructions", "code_bytes", "spills"].iter().chain(own).all(|&name| function[name].is_u64()),
            "{function}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_follows_a_link_and_reports_a_full_disk() {
    let folder = Folder::new();
    folder.write("real.o", "old");
    std::os::unix::fs::symlink("real.o", folder.0.path().join("link.o")).unwrap();
    folder.succeed("lanec compile examples/saxpy.ll -o link.o");
    assert!(folder.read("real.o").contains("ELF"));
    assert_eq!(folder.run("lanec compile examples/saxpy.ll -o /dev/full").0, 1);
}

/// The document that Chromium makes of `page.html`, opened at `pass`.
fn shown(folder: &Folder, pass: &str) -> String {
    let path = folder.0.path().display();
    folder.succeed(&format!(
        "chromium --headless --no-sandbox --user-data-dir={path}/profile --dump-dom file://{path}/page.html#{pass}"
    ))
}

#[test]
fn the_page_shows_a_pass_and_keeps_names_as_text() {
    let folder = Folder::new();
    folder.write("in.ll", &SAXPY_R600.replace("@saxpy", "@\"</script><h1>{data}\""));
    folder.succeed("lanec compile in.ll -o out.o --html page.html");
    assert!(!folder.read("page.html").contains("<h1>"));
    if lacks("chromium") {
        return;
    }
    let page = shown(&folder, "schedule");
    assert!(
        page.contains("<option>&lt;/script&gt;&lt;h1&gt;{data}</option>")
            && page.contains("After schedule")
            && page.contains("<canvas")
    );
    assert!(shown(&folder, "encode").contains("<th>T</th>"));
}

#[test]
fn the_page_draws_only_what_is_in_view_and_marks_a_clicked_value() {
    if lacks("chromium") {
        return;
    }
    let folder = Folder::new();
    let block = |index| format!("b{index}:\n  store volatile i32 %n, ptr %p\n  br label %b{}\n", index + 1);
    let blocks: String = (0..5000).map(block).collect();
    folder.write("in.ll", &format!("define void @long(ptr %p, i32 %n) {{\n{blocks}b5000:\n  ret void\n}}"));
    folder.succeed("lanec compile in.ll --target cortex-m55 --stop-after inline --emit ir -o out.lir --html page.html");
    let click = r#"<script>
        document.querySelector('[data-name="%1"]').click();
        const isMarked = (node) => getComputedStyle(node).backgroundColor !== "rgba(0, 0, 0, 0)";
        const marked = [...document.querySelectorAll("[data-name]")].filter(isMarked);
        const names = [...new Set(marked.map((node) => node.textContent))];
        document.title = JSON.stringify([names, marked.length > 40, document.querySelectorAll("*").length < 2000]);
    </script>"#;
    folder.write("page.html", &(folder.read("page.html") + click));
    assert!(shown(&folder, "read").contains(r#"<title>[["%1"],true,true]</title>"#));
}
