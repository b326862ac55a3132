//! Running a GPU object on the simulator of its family.

use lanec_launch::{Launch, Outcome, Steps};

/// Why an object has not run to its end.
#[derive(Debug, thiserror::Error)]
pub enum SimulationError {
    /// The AMDGPU simulator has refused it, or met a fault.
    #[cfg(feature = "amdgpu-sim")]
    #[error(transparent)]
    Amdgpu(#[from] lanec_amdgpu_sim::Error),
    /// It is a malformed R600 object.
    #[cfg(feature = "r600-sim")]
    #[error(transparent)]
    R600Object(#[from] lanec_r600_isa::ObjectError),
    /// The R600 simulator has refused it, or met a fault.
    #[cfg(feature = "r600-sim")]
    #[error(transparent)]
    R600(#[from] lanec_r600_sim::Error),
    /// It is not for the processor that was named.
    #[error("this object cannot run on {0}")]
    Processor(String),
    /// Its family's simulator is not among this build's features.
    #[error("this build of lanec has no simulator for this object")]
    NoSimulator,
}

/// How an object is run.
#[derive(Clone, Copy, Debug)]
pub struct Simulation<'a> {
    /// The processor, which an R600 object from LLVM does not name.
    pub target: Option<&'a str>,
    /// The most instructions that all waves together may issue.
    pub step_limit: u64,
    /// On R600, whether what only one of Mesa and LLVM forbids is a fault.
    pub strict: bool,
}

impl Default for Simulation<'_> {
    fn default() -> Self {
        Self { target: None, step_limit: Steps::DEFAULT_LIMIT, strict: false }
    }
}

impl Simulation<'_> {
    /// Runs a kernel of `object`, whichever compiler made it.
    pub fn run(&self, object: &[u8], launch: &Launch) -> Result<Outcome, SimulationError> {
        let other_processor = |name: &str| SimulationError::Processor(name.to_owned());
        #[cfg(feature = "r600-sim")]
        if lanec_r600_isa::Object::recognises(object) {
            let mut object = lanec_r600_isa::Object::parse(object)?;
            if let Some(name) = self.target {
                object.processor = lanec_r600_isa::Processor::from_name(name).ok_or_else(|| other_processor(name))?;
            }
            let simulator = lanec_r600_sim::Simulator { steps: Steps::new(self.step_limit), strict: self.strict };
            return Ok(simulator.run(&object, launch)?);
        }
        #[cfg(feature = "amdgpu-sim")]
        {
            let object = lanec_amdgpu_sim::CodeObject::load(object)?;
            if let Some(name) = self.target.filter(|&name| name != object.processor().name()) {
                return Err(other_processor(name));
            }
            Ok(object.run(launch, &lanec_amdgpu_sim::Options { step_limit: self.step_limit, ..Default::default() })?)
        }
        #[cfg(not(feature = "amdgpu-sim"))]
        Err(SimulationError::NoSimulator)
    }
}
