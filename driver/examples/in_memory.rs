//! Builds a function with the builder, and compiles it to an object in memory.

use lanec::{
    Compiler, Options,
    ir::{
        Builder, Convention, Declaration, Function, Isa, Module, Opcode, Signature, SymbolData, SymbolKind, Type,
        text::Program,
    },
};

fn main() -> Result<(), lanec::Error> {
    let signature = Signature::new(Convention::C, &[Type::I32, Type::I32], &[Type::I32]);
    let declaration = Declaration { signature, has_body: true, ..Declaration::default() };
    let mut module = Module::default();
    let symbol = module.symbols.push(SymbolData::new("distance", SymbolKind::Function(declaration)));

    let mut func = Function::new(symbol, Isa::GENERIC);
    let mut builder = Builder::entry(&mut func, &[Type::I32, Type::I32]);
    let (from, to) = (builder.func.params()[0], builder.func.params()[1]);
    let difference = builder.binary(Opcode::SUB, to, from);
    let distance = builder.unary(Opcode::ABS, difference);
    builder.ret(&[distance]);

    let options = Options { statistics: true, ..Options::for_target("cortex-m55") };
    let output = Compiler::default().compile_program(Program { module, functions: vec![func] }, &options)?;
    println!("an ELF object of {} bytes: {:?}", output.bytes.len(), output.functions[0].figures);
    Ok(())
}
