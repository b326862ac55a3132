//! The rules of hardware loops, predicates and tail predication, each with the code that shows it.

use crate::board::{assembly, options};

/// The mnemonics of the code for `ir`, without their types.
fn mnemonics(ir: &str) -> String {
    let text = assembly(&ir.replace("$V", "<4 x i32>").replace("$M", "<4 x i1>"), &options());
    let words =
        text.lines().filter(|line| line.starts_with('\t')).filter_map(|line| line.trim().split([' ', '.']).next());
    words.filter(|word| !word.is_empty()).fold(String::from(" "), |all, word| all + word + " ")
}

/// Checks that the code for `ir` has each run of mnemonics in `wanted`, and none of those after a `!`.
#[track_caller]
fn check(rule: &str, ir: &str, wanted: &[&str]) {
    let code = mnemonics(ir);
    for run in wanted {
        let (run, is_wanted) = run.strip_prefix('!').map_or((*run, true), |run| (run, false));
        assert_eq!(code.contains(&format!(" {run} ")), is_wanted, "{rule}: `{run}` in{code}");
    }
}

/// A loop of `%n` turns over the words at `%p`.
fn scalar_loop(before: &str, body: &str) -> String {
    format!(
        "declare void @g()\ndefine void @f(ptr %p, i32 %n) {{\nentry:\n %z = icmp eq i32 %n, 0\n br i1 %z, label %done, label %before
before:\n {before}\n br label %body\nbody:\n %i = phi i32 [0, %before], [%j, %body]\n %at = getelementptr i32, ptr %p, i32 %i
 store volatile i32 1, ptr %at\n {body}\n %j = add i32 %i, 1\n %more = icmp ne i32 %j, %n\n br i1 %more, label %body, label %done
done:\n ret void\n}}"
    )
}

/// A loop over the `%n` words at `%p`, which are `%x` under `%m`. `body` gives the next `%sum` as `%next`.
fn vector_loop(body: &str) -> String {
    format!(
        "define $V @f(ptr %p, i32 %n, $V %a) {{\nentry:\n %z = icmp eq i32 %n, 0\n br i1 %z, label %done, label %body
body:\n %i = phi i32 [0, %entry], [%j, %body]\n %sum = phi $V [%a, %entry], [%next, %body]
 %at = getelementptr i32, ptr %p, i32 %i\n %m = call $M @llvm.get.active.lane.mask(i32 %i, i32 %n)
 %x = call $V @llvm.masked.load(ptr align 4 %at, $M %m, $V zeroinitializer)\n {body}
 %j = add nuw i32 %i, 4\n %more = icmp ult i32 %j, %n\n br i1 %more, label %body, label %done
done:\n %r = phi $V [%a, %entry], [%next, %body]\n ret $V %r\n}}"
    )
}

/// Straight code that stores `%a` at `%p` and `%q` under `masks`, which `code` makes.
fn stores(code: &str, masks: &[&str]) -> String {
    let store = |(index, mask): (usize, &&str)| {
        format!(
            " %at{index} = getelementptr $V, ptr %p, i32 {index}\n call void @llvm.masked.store($V %a, ptr align 4 %at{index}, $M {mask})\n"
        )
    };
    let stores: String = masks.iter().enumerate().map(store).collect();
    format!("define void @f(ptr %p, i32 %n, $V %a, $V %b) {{\n {code}\n{stores} ret void\n}}")
}

const KEEP: &str = "%next = select $M %m, $V %y, $V %sum";

#[test]
fn hardware_loops() {
    check("M1, M3, M5, M6, M9, M11: a counted loop", &scalar_loop("", ""), &["wls", "str le", "!cmp", "!subs"]);
    check("M7: a call before the loop", &scalar_loop("call void @g()", ""), &["dls", "le", "!wls"]);
    check("M8: a call in the loop", &scalar_loop("", "call void @g()"), &["!le", "!dls", "!wls"]);
    let filler = |count| "store volatile i32 %i, ptr %far\n".repeat(count);
    let far = "%far = getelementptr i8, ptr %p, i32 2000";
    check("M19, M20: an end in range", &scalar_loop(far, &filler(800)), &["wls", "le"]);
    let literals: String =
        (0..800).map(|index| format!("store volatile i32 {}, ptr %far\n", 0x1234_5678 + 77777 * index)).collect();
    check("M19, M21: an end out of range", &scalar_loop(far, &literals), &["!le"]);
}

#[test]
fn a_count_that_may_be_two_to_the_32_is_refused() {
    let ir = "define void @f(ptr %p, i32 %n) {\nentry:\n br label %body\nbody:\n %i = phi i32 [%n, %entry], [%j, %body]
 store volatile i32 1, ptr %p\n %j = add i32 %i, -1\n %more = icmp ne i32 %j, 0\n br i1 %more, label %body, label %done\ndone:\n ret void\n}";
    check("M1: a count of 0 runs once", ir, &["!le"]);
}

#[test]
fn predicates() {
    let constants = "%c = call $M @llvm.arm.mve.pred.i2v(i32 255)\n %d = call $M @llvm.arm.mve.pred.i2v(i32 65280)";
    check("M12: constant masks", &stores(constants, &["%c", "%d"]), &["vmsr vpste vstrwt vstrwe"]);
    let opposite = "%c = icmp slt $V %a, %b\n %d = icmp sle $V %b, %a";
    check("M13, M17, M18: opposite compares", &stores(opposite, &["%c", "%d"]), &["vpte vstrwt vstrwe", "!vcmp"]);
    check("M14: one live predicate", &stores(opposite, &["%c", "%d", "%c"]), &["vstrwt", "!vcmp", "!vldr", "!vmrs"]);
    let five = stores("%c = call $M @llvm.arm.mve.vctp32(i32 %n)", &["%c"; 5]);
    check("M16: blocks of four", &five, &["vpstttt vstrwt vstrwt vstrwt vstrwt vpst vstrwt"]);
}

#[test]
fn tail_predication() {
    let kept = |body: &str| vector_loop(&format!("{body}\n {KEEP}"));
    let maximum = kept("%y = call $V @llvm.smax($V %sum, $V %x)");
    check("M2, M4, M10, M23, M29: a maximum", &maximum, &["wlstp vldrw vmax letp", "!vctp", "!vpst"]);
    check("M15, M24: a select", &vector_loop("%next = select $M %m, $V %x, $V %sum"), &["letp", "!vpsel"]);
    check("M28: adding zeros", &vector_loop("%next = add $V %sum, %x"), &["vadd letp"]);
    check("M28: a tail that is read", &vector_loop("%next = mul $V %sum, %x"), &["vctp", "le", "!letp"]);
    check("M26: an unmasked store", &kept("%y = add $V %x, %sum\n store $V %y, ptr %at"), &["vctp", "!letp"]);
    let swapped = |source| {
        format!(
            "%t = add $V %x, splat (i32 1)\n %y = shufflevector $V {source}, $V poison, $V <i32 1, i32 0, i32 3, i32 2>"
        )
    };
    check("M25: lanes cross from a masked load", &kept(&swapped("%x")), &["vrev64", "letp"]);
    check("M25: lanes cross from a changed tail", &kept(&swapped("%t")), &["vctp", "!letp"]);
    let conditional = "%c = icmp sgt $V %x, %a\n %both = and $M %m, %c\n call void @llvm.masked.store($V %a, ptr align 4 %at, $M %both)\n %y = add $V %sum, %x";
    check("M27: a conditional store", &kept(conditional), &["vpt vstrwt", "letp", "!vctp"]);
    let branching = maximum.replace("%j = add", "%odd = icmp eq i32 %i, 8\n br i1 %odd, label %side, label %latch\nside:\n store volatile i32 0, ptr %p\n br label %latch\nlatch:\n %j = add");
    check("M22: several blocks", &branching.replace(", %body]", ", %latch]"), &["vctp", "le", "!letp"]);
}
