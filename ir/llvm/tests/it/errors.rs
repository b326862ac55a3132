//! Each input has a `^` right before the place that its error must name.

use crate::read;
use lanec_ir::ErrorKind;

fn check(input: &str, kind: ErrorKind, message: &str) {
    let input = format!("target triple = \"thumbv8.1m.main\"\n{input}");
    let error = read(input.replace('^', "").as_bytes()).expect_err(&input);
    assert!(error.to_string().contains(message) && error.kind() == kind, "{input}: {error:?}");
    if let Some(place) = input.find('^') {
        assert_eq!(error.origin().offset(), Some(place), "{input}: {error}");
    }
}

fn check_body(body: &str, kind: ErrorKind, message: &str) {
    check(&format!("define void @f(i32 %n, ptr %p, i1 %c) {{\n{body}\n ret void\n}}"), kind, message);
}

#[test]
fn wrong_instructions() {
    for (body, message) in [
        ("%a = add i32 %n, ^%b", "`%b` is undefined"),
        ("%a = add i32 ^%a, 1", "`%a` is undefined"),
        ("br i1 %c, label %x, label %y\nx:\n%a = add i32 1, 2\nbr label %y\ny:\n%b = add i32 ^%a, 1", "on some path"),
        ("%a = add i64 ^%n, 1", "expected `i64`, but `%n` is `i32`"),
        ("^%a = fadd i32 %n, 1", "does not take `i32`"),
        ("^%a = zext i32 %n to i8", "does not convert"),
        ("^%a = load i32, i32 %n", "expected a pointer"),
        ("^%a = getelementptr { i8 }, ptr %p, i32 0, i32 1", "has no member 1"),
        ("^%a = call i32 @llvm.fabs.i32(i32 %n)", "`llvm.fabs.i32` does not take"),
        ("^%n = add i32 1, 2", "defined twice"),
        ("br label ^%nowhere\nx:", "`%nowhere` is not defined"),
        ("br label %x\nx:\n^%a = phi i32 [ 1, %y ]\nbr label %y\ny:\nbr label %x\nz:", "lacks a value"),
        (
            "br label %y\ny:\nbr i1 true, label %x, label %x\nx:\n%a = phi i32 [ 1, %y ], [ ^%n, %y ]",
            "different values",
        ),
        (
            "br label %y\ny:\nbr i1 true, label %x, label %x\nx:
            %a = phi <2 x i32> [ <i32 1, i32 2>, %y ], [ <i32 1, i32 2>, %y ], [ ^<i32 1, i32 3>, %y ]",
            "different values",
        ),
        ("^switch i32 %n, label %x [ i32 1, label %x  i32 1, label %x ]\nx:", "two cases"),
        ("^ret i32 %n\nx:", "does not return `i32`"),
        ("call void ^@g()", "`@g` is undefined"),
        ("store i32 %n, ptr %p, !tbaa ^!7", "`!7` is not defined"),
    ] {
        check_body(body, ErrorKind::Invalid, message);
    }
    check_body("%a = ^frob i32 %n", ErrorKind::Syntax, "expected an instruction, found `frob`");
    check("^define void @f() {\n ret void\n", ErrorKind::Syntax, "closing `}`");
    check("@a = global [2 x i8] [i8 1^]", ErrorKind::Syntax, "expected `,`");
    check("^@a = alias i8, ptr @a", ErrorKind::Invalid, "never leads");
}

#[test]
fn what_is_not_supported() {
    check_body("call void ^@llvm.frob.i32(i32 %n)", ErrorKind::Unsupported, "`llvm.frob.i32`");
    check_body("^invoke void @f() to label %x unwind label %x\nx:", ErrorKind::Unsupported, "-fno-exceptions");
    check_body("%a = load ^fp128, ptr %p", ErrorKind::Unsupported, "`fp128`");
    check_body("%a = load ^<vscale x 4 x i8>, ptr %p", ErrorKind::Unsupported, "scalable");
    check("@a = ^thread_local global i32 0", ErrorKind::Unsupported, "thread-local");
    check("declare ^swiftcc void @f()", ErrorKind::Unsupported, "`swiftcc`");
    check("target datalayout = ^\"E-p:32:32\"", ErrorKind::Unsupported, "big-endian");
}

#[test]
fn limits() {
    let deep = |open: &str, middle: &str, close: &str| open.repeat(100_000) + middle + &close.repeat(100_000);
    check(&format!("@a = external global {}", deep("[1 x ", "i8", "]")), ErrorKind::Limit, "nest");
    check(&format!("@a = global i32 {}", deep("add (i32 ", "1", ", i32 1)")), ErrorKind::Limit, "nest");
    check("@a = global { [2000000000 x i8], i8 } { [2000000000 x i8] undef, i8 1 }", ErrorKind::Limit, "initialisers");
    check_body("%a = alloca [4294967296 x i8]", ErrorKind::Limit, "an object");
    check_body("%a = load ^i8388608, ptr %p", ErrorKind::Limit, "an integer");
    check_body("%a = load ^<65536 x i8>, ptr %p", ErrorKind::Limit, "a vector");
    check_body("%a = load [100000 x i8], ptr %p", ErrorKind::Limit, "an aggregate");
}
