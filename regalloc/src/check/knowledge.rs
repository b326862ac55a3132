//! What is known to be in the registers and spill slots at one point.

use super::tokens::Token;
use lanec_ir::{BankId, Slot};
use smallvec::SmallVec;
use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

/// Room for one token, counted from the start of a bank or slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Register(BankId, u32),
    Slot(Slot, u32),
}

/// Which lanes of a value a place has, from the fewest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lanes {
    /// Those that were active in a masked loop that is over.
    Former,
    /// Those that are active in the masked loop at hand.
    Active,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fact {
    pub token: Token,
    pub lanes: Lanes,
}

/// All that one place holds. There are several facts where a phi has given bits another name.
pub(super) type Facts = SmallVec<[Fact; 2]>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Knowledge {
    pub places: BTreeMap<Place, Facts>,
    /// The tokens of phis that took undefined bits, which any place will do for.
    pub anywhere: BTreeSet<Token>,
}

impl Knowledge {
    pub fn get(&self, place: Place) -> Facts {
        self.places.get(&place).cloned().unwrap_or_default()
    }

    /// The lanes of `token` that `place` has, if it has it at all.
    pub fn holds(&self, place: Place, token: Token) -> Option<Lanes> {
        if token == Token::UNDEFINED || self.anywhere.contains(&token) {
            return Some(Lanes::All);
        }
        self.places.get(&place)?.iter().find(|fact| fact.token == token).map(|fact| fact.lanes)
    }

    /// Gives the bits of each first token the second as a name too, all at once, and then forgets all tokens
    /// but the `live` ones.
    pub fn rename(&mut self, mut renames: Vec<(Token, Token)>, live: &BTreeSet<Token>) {
        renames.sort_unstable();
        let new: BTreeSet<Token> = renames.iter().map(|rename| rename.1).collect();
        let names = |old: Token| {
            let renamed = renames[renames.partition_point(|rename| rename.0 < old)..].iter();
            let kept = Some(old).filter(|old| live.contains(old) && !new.contains(old));
            renamed.take_while(move |rename| rename.0 == old).map(|rename| rename.1).chain(kept)
        };
        let undefined = self.anywhere.iter().copied().chain([Token::UNDEFINED]);
        self.anywhere = undefined.flat_map(names).collect();
        self.places.retain(|_, facts| {
            *facts =
                facts.iter().flat_map(|&fact| names(fact.token).map(move |token| Fact { token, ..fact })).collect();
            // Repeats would multiply at each join.
            facts.sort_unstable_by_key(|fact| (fact.token, Reverse(fact.lanes)));
            facts.dedup_by_key(|fact| fact.token);
            !facts.is_empty()
        });
    }

    /// Notes that no masked loop is running. The next has other active lanes.
    pub fn leave_mask(&mut self) {
        let masked = self.places.values_mut().flatten().filter(|fact| fact.lanes == Lanes::Active);
        masked.for_each(|fact| fact.lanes = Lanes::Former);
    }

    /// Keeps what `other` knows too, and says whether anything was lost.
    pub fn meet(&mut self, other: &Self) -> bool {
        let mut met = Self { anywhere: &self.anywhere & &other.anywhere, ..Self::default() };
        for (first, second) in [(&*self, other), (other, &*self)] {
            for (&place, facts) in &first.places {
                for &Fact { token, lanes } in facts {
                    if let (Some(others), None) = (second.holds(place, token), met.holds(place, token)) {
                        met.places.entry(place).or_default().push(Fact { token, lanes: lanes.min(others) });
                    }
                }
            }
        }
        std::mem::replace(self, met) != *self
    }
}
