//! The rules of hardware loops, predicates and tail predication, each with the code that shows it.

use lanec::{Compiler, Figure, Options};
use object::{Object, ObjectSection};

use crate::board::{assembly, options};

fn spelt_out(ir: &str) -> String {
    ir.replace("$V", "<4 x i32>").replace("$M", "<4 x i1>")
}

/// The mnemonics of the code for `ir`, without their types.
fn mnemonics(ir: &str) -> String {
    let text = assembly(&spelt_out(ir), &options());
    let words =
        text.lines().filter(|line| line.starts_with('\t')).filter_map(|line| line.trim().split([' ', '.']).next());
    words.filter(|word| !word.is_empty()).fold(String::from(" "), |all, word| all + word + " ")
}

/// Checks that the code for `ir` has each run of mnemonics in `wanted`, and none of those after a `!`.
#[track_caller]
fn check(ir: &str, wanted: &[&str]) {
    let code = mnemonics(ir);
    for run in wanted {
        let (run, is_wanted) = run.strip_prefix('!').map_or((*run, true), |run| (run, false));
        assert_eq!(code.contains(&format!(" {run} ")), is_wanted, "`{run}` in{code}");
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

/// A [`vector_loop`] whose next `%sum` is `%y` in the active lanes.
fn masked_loop(body: &str) -> String {
    vector_loop(&format!("{body}\n %next = select $M %m, $V %y, $V %sum"))
}

fn maximum() -> String {
    masked_loop("%y = call $V @llvm.smax($V %sum, $V %x)")
}

/// A loop of 800 stores, which take four bytes each if they are `alike`, and otherwise ten.
fn long_loop(alike: bool) -> String {
    let store =
        |index| format!("store volatile i32 {}, ptr %far\n", if alike { 7 } else { 0x1234_5678 + 77777 * index });
    scalar_loop("%far = getelementptr i8, ptr %p, i32 2000", &(0..800).map(store).collect::<String>())
}

/// A loop that counts `%n` down to zero with no test before it.
fn unguarded(ty: &str) -> String {
    format!(
        "define void @f(ptr %p, {ty} %n) {{\nentry:\n br label %body\nbody:\n %i = phi {ty} [%n, %entry], [%j, %body]
 store volatile i32 1, ptr %p\n %j = add {ty} %i, -1\n %more = icmp ne {ty} %j, 0\n br i1 %more, label %body, label %done\ndone:\n ret void\n}}"
    )
}

/// A [`masked_loop`] that swaps neighbouring lanes of `source`: of `%x`, or of `%t`, whose tail is not zero.
fn swapping(source: &str) -> String {
    masked_loop(&format!(
        "%t = add $V %x, splat (i32 1)\n %y = shufflevector $V {source}, $V poison, $V <i32 1, i32 0, i32 3, i32 2>"
    ))
}

/// A [`masked_loop`] that stores the bits of `predicate`: of its mask `%m`, or of the comparison `%c`.
fn storing_bits(predicate: &str) -> String {
    masked_loop(&format!(
        "%c = icmp slt $V %x, %a\n %bits = call i32 @llvm.arm.mve.pred.v2i($M {predicate})
 store volatile i32 %bits, ptr %p\n %y = add $V %x, %sum"
    ))
}

fn branching() -> String {
    let branch = "%odd = icmp eq i32 %i, 8\n br i1 %odd, label %side, label %latch
side:\n store volatile i32 0, ptr %p\n br label %latch\nlatch:\n %j = add";
    maximum().replace("%j = add", branch).replace(", %body]", ", %latch]")
}

const CALL: &str = "call void @g()";
const OPPOSITES: &str = "%c = icmp slt $V %a, %b\n %d = icmp sle $V %b, %a";
const COMPLEMENTS: &str =
    "%c = call $M @llvm.arm.mve.pred.i2v(i32 255)\n %d = call $M @llvm.arm.mve.pred.i2v(i32 65280)";
const FIRST_LANES: &str = "%c = call $M @llvm.arm.mve.vctp32(i32 %n)";
const CONDITIONAL_STORE: &str = "%c = icmp sgt $V %x, %a\n %both = and $M %m, %c
 call void @llvm.masked.store($V %a, ptr align 4 %at, $M %both)\n %y = add $V %sum, %x";

/// One test for each row: some inputs, each with the runs of mnemonics that [`check`] is to find.
macro_rules! rows {
    ($($name:ident: $($ir:expr => $wanted:expr),+;)*) => {
        $(#[test]
        fn $name() {
            $(check(&$ir, &$wanted);)+
        })*
    };
}

rows! {
    m1_a_count_of_zero_would_run_once: unguarded("i32") => ["!le"], unguarded("i16") => ["dls str le"];
    m2_the_counter_counts_elements: maximum() => ["wlstp", "letp", "!lsr", "!lsrs"];
    m3_a_counted_loop_runs_on_the_counter: scalar_loop("", "") => ["str le", "!bne"];
    m4_a_lane_mask_becomes_vctp: vector_loop("%next = mul $V %sum, %x") => ["vctp", "!vcmp", "!vpt"];
    m5_a_loop_of_several_blocks_is_recognised: branching() => ["le"];
    m6_the_test_for_no_turns_joins_the_start: scalar_loop("", "") => ["wls", "!cmp", "!cbz"];
    m7_a_call_before_the_loop_parts_them: scalar_loop(CALL, "") => ["dls", "le", "!wls"];
    m8_a_call_in_the_loop_forbids_it: scalar_loop("", CALL) => ["!le", "!dls", "!wls"];
    m9_the_decrement_joins_the_end: scalar_loop("", "") => ["le", "!subs", "!sub"];
    m10_vector_work_stays_inside_the_predicated_loop: maximum() => ["wlstp vldrw vmax letp"];
    m11_the_count_needs_no_copy: unguarded("i16") => ["dls", "!mov"];
    m12_a_constant_mask_is_reused: stores(COMPLEMENTS, &["%c", "%d"]) => ["vmsr vpste vstrwt vstrwe"];
    m13_opposite_compares_are_one: stores(OPPOSITES, &["%c", "%d"]) => ["vpte", "!vcmp", "!vpt"];
    m14_one_predicate_is_live: stores(OPPOSITES, &["%c", "%d", "%c"]) => ["vstrwt", "!vcmp", "!vldr", "!vmrs"];
    m15_a_select_becomes_a_move: masked_loop("%y = add $V %x, zeroinitializer") => ["letp", "!vpsel"];
    m16_a_block_holds_four: stores(FIRST_LANES, &["%c"; 5]) => ["vpstttt vstrwt vstrwt vstrwt vstrwt vpst vstrwt"];
    m17_vpnot_becomes_else_slots: stores(OPPOSITES, &["%c", "%d"]) => ["vstrwt vstrwe", "!vpnot"];
    m18_the_compare_opens_its_block: stores(OPPOSITES, &["%c"]) => ["vpt vstrwt", "!vcmp", "!vpst"];
    m19_the_ends_reach_four_kibibytes: long_loop(true) => ["wls", "le"], long_loop(false) => ["!wls", "!le"];
    m20_no_jump_is_left_around_the_loop: maximum() => ["letp pop", "!b", "!dls", "!dlstp"];
    m21_an_end_out_of_range_reverts: long_loop(false) => ["subs beq", "subs bhi"];
    m22_only_one_block_is_predicated: branching() => ["vctp", "le", "!letp"];
    m23_the_mask_must_run_out_with_the_loop:
        maximum().replace("ult i32 %j, %n", "ult i32 %j, 400") => ["le", "!letp"];
    m24_a_predicate_is_read_as_data_only_if_its_tail_is_clear:
        storing_bits("%m") => ["vmrs", "letp"], storing_bits("%c") => ["vctp", "vmrs", "!letp"];
    m25_lanes_cross_only_from_a_known_tail: swapping("%x") => ["vrev64", "letp"], swapping("%t") => ["vctp", "!letp"];
    m26_each_store_is_masked: masked_loop("%y = add $V %x, %sum\n store $V %y, ptr %at") => ["vctp", "!letp"];
    m27_a_block_under_a_compare_stays: masked_loop(CONDITIONAL_STORE) => ["vpt vstrwt", "letp", "!vctp"];
    m28_a_tail_that_is_read_must_be_kept:
        vector_loop("%next = add $V %sum, %x") => ["vadd letp"],
        vector_loop("%next = mul $V %sum, %x") => ["vctp", "le", "!letp"];
    m29_the_mask_and_its_counter_go: maximum() => ["letp", "!vctp", "!vpst", "!subs", "!sub"];
}

#[test]
fn loops_start_on_a_word_on_the_m85_only() {
    let is_aligned = |processor: &str| {
        // One of the two starts at an odd halfword, unless something is done about it.
        ["", "call void asm sideeffect \"nop\", \"\"()"].map(|filler| {
            let options = Options { verify_each: true, ..Options::for_target(processor) };
            let object = crate::board::compile(scalar_loop(filler, ""), &options);
            let file = object::File::parse(&object[..]).unwrap();
            let text = file.sections().find(|section| section.kind() == object::SectionKind::Text).unwrap();
            // The loop is one `str` with write-back.
            let start =
                text.data().unwrap().chunks(2).position(|half| half[1] == 0xf8 && half[0] & 0xf0 == 0x40).unwrap();
            start.is_multiple_of(2) && text.align() >= 4
        })
    };
    assert_eq!(is_aligned("cortex-m85"), [true; 2]);
    assert_ne!(is_aligned("cortex-m55"), [true; 2]);
}

/// Checks the one remark on `ir`, and how the line that it blames starts.
#[track_caller]
fn check_remark(ir: &str, wanted: &str, blamed: Option<&str>) {
    let ir = spelt_out(ir);
    let output = Compiler::default().compile(ir.as_bytes(), &Options { statistics: true, ..options() }).unwrap();
    let remarks = output.functions[0].figures.iter().find_map(|(_, figure)| match figure {
        Figure::Remarks(remarks) => Some(&remarks[..]),
        _ => None,
    });
    let Some([remark]) = remarks else { panic!("{remarks:?}") };
    let line = remark.obstacle.map(|origin| ir[origin.offset().unwrap()..].lines().next().unwrap());
    assert!(remark.text.starts_with(wanted), "{}", remark.text);
    assert!(line.zip(blamed).map_or(line == blamed, |(line, blamed)| line.starts_with(blamed)), "{line:?}");
}

#[test]
fn a_remark_says_what_each_loop_became_and_what_stood_in_the_way() {
    check_remark(&maximum(), "a tail-predicated loop", None);
    check_remark(&scalar_loop("", ""), "a hardware loop", None);
    check_remark(&scalar_loop("", CALL), "not a hardware loop: a call", Some(CALL));
    check_remark(&unguarded("i32"), "not a hardware loop: its turns", Some("%more = icmp"));
    check_remark(
        &scalar_loop("", "").replace("%n) {", "%n) minsize {"),
        "not a hardware loop: the function",
        Some("br"),
    );
    check_remark(&long_loop(false), "not a hardware loop: it is too long", Some("br"));
    let unpredicated = "a hardware loop, but not tail-predicated";
    check_remark(&vector_loop("%next = mul $V %sum, %x"), unpredicated, Some("%next = mul"));
    check_remark(&masked_loop("%y = add $V %x, %sum\n store $V %y, ptr %at"), unpredicated, Some("store"));
    check_remark(&scalar_loop("", "store volatile $V zeroinitializer, ptr %p"), unpredicated, Some("store volatile <"));
}
