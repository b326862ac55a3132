//! The passes that reshape control flow, and the uniformity of what they leave.

use crate::{check_each, effort, targets, transformed};
use lanec_ir::{
    Builder, Declaration, Function, IntPredicate, Opcode, Operand, Result, Type,
    analysis::{Dominators, Loops},
    generate::{Case, Settings},
};
use lanec_opt::gpu::{CloseLoops, InferSpaces, Lanes, MakeReducible, Outline, Structure, Uniformity};

fn keeps_meaning(settings: &Settings, pass: impl Fn(&mut Function, &Declaration) -> Result<()>) {
    check_each(0..24 * effort() as u64, |&seed| {
        let case = Case::from_seed(seed, settings);
        case.compare(&case.interpret(&case.program)?, &case.interpret(&transformed(&case.program, &pass)?)?)
    });
}

/// Runs all that comes before uniformity, and that.
pub fn analyse(func: &mut Function, declaration: &Declaration) -> Result<Uniformity> {
    let (mut dominators, mut loops, mut uniformity) = (Dominators::default(), Loops::default(), Uniformity::default());
    MakeReducible::default().run(func, &mut dominators, &mut loops)?;
    CloseLoops::default().run(func, &dominators, &loops)?;
    uniformity.compute(func, declaration, &dominators, &loops, Lanes::of(declaration, 32))?;
    Ok(uniformity)
}

/// Makes the function divide by zero wherever a claim about its lanes is false.
fn assert_claims(func: &mut Function, uniformity: &Uniformity) {
    let mut all_lanes = None;
    for block in func.blocks() {
        let results = func[block].phis_and_insts().flat_map(|inst| func.results(inst));
        let is_claimed =
            |result: &Operand| !uniformity.is_divergent(*result) && result.ty().is_int() && !result.ty().is_vector();
        let claimed: Vec<Operand> = results.copied().filter(is_claimed).collect();
        let last = func[block].insts.pop().expect("a block has a terminator");
        let mut builder = Builder::new(func, block);
        let mut pairs = vec![];
        for value in claimed {
            let value = builder.unary(Opcode::FREEZE, value);
            pairs.push((value, builder.unary(Opcode::READ_FIRST_LANE, value)));
        }
        let lanes = builder.op(Opcode::BALLOT, Type::I32, &[Operand::TRUE]);
        pairs.extend(Some((lanes, *all_lanes.get_or_insert(lanes))).filter(|_| !uniformity.is_partial(block)));
        for (left, right) in pairs {
            let same = builder.icmp(IntPredicate::Eq, left, right);
            builder.binary(Opcode::UDIV, same, same);
        }
        builder.keep(last);
    }
}

#[test]
fn what_is_called_uniform_is_the_same_in_all_lanes() {
    keeps_meaning(&Settings::AMDGPU, |func, declaration| {
        let uniformity = analyse(func, declaration)?;
        assert_claims(func, &uniformity);
        Ok(())
    });
}

#[test]
fn inferring_spaces_keeps_the_meaning() {
    keeps_meaning(&Settings::AMDGPU, |func, declaration| InferSpaces::default().run(func, declaration));
}

#[test]
fn any_control_flow_can_be_structured() {
    let target = targets::bare_gpu();
    keeps_meaning(&target.settings, |func, declaration| {
        target.legalise(func, declaration)?;
        Structure::default().run(func)?;
        Outline::default().compute(func).map(drop)
    });
}
