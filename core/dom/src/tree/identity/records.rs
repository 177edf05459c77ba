//! What tells one record of a list from the others.

use std::{collections::HashMap, rc::Rc};

use super::{hash, steady_words};
use crate::{Node, facts::flag};

pub struct Record {
    pub key: Option<u32>,
    /// The key may be no more than its place in the list.
    pub is_key_positional: bool,
    /// Stands for all the records of its list, with their keys.
    pub list: u64,
    pub pieces: Vec<String>,
    pub whole: u64,
    /// Its words up to the first that no other record has, its identifiers, and the same of its neighbours.
    pub head: Option<u64>,
    /// The words that no other record has.
    pub telling: Vec<u64>,
}

pub fn describe_records<'a>(owners: impl Iterator<Item = Node<'a>>) -> HashMap<usize, Rc<Record>> {
    let mut lists: HashMap<usize, Vec<Node>> = HashMap::new();
    for parent in owners.filter_map(Node::parent) {
        lists.entry(parent.index).or_insert_with(|| parent.children().filter(|child| child.is_record()).collect());
    }
    lists.values().flat_map(|list| describe_list(list)).collect()
}

fn describe_list(list: &[Node]) -> Vec<(usize, Rc<Record>)> {
    let words: Vec<Vec<_>> = list.iter().map(|record| steady_words(*record).collect()).collect();
    let mut counts: HashMap<&str, usize> = HashMap::new();
    words.iter().flatten().for_each(|piece| *counts.entry(piece).or_default() += 1);
    let is_telling = |piece: &&str| list.len() > 1 && counts[piece] == 1;
    let head_of = |own: &Vec<&str>| {
        // The only one of its kind in a record, such as a column's header, has no rival to be taken for.
        if list.len() == 1 && !own.is_empty() && list[0].records().len() > 1 {
            return Some(hash(own));
        }
        let (first, rest) = own.split_at(own.iter().position(is_telling)? + 1);
        Some(hash((first, Vec::from_iter(rest.iter().filter(|piece| piece.contains(char::is_numeric))))))
    };
    let heads: Vec<_> = words.iter().map(head_of).collect();
    let pieces_of = |record: &Node| Vec::from_iter(record.pieces().map(|piece| piece.string().trim().to_string()));
    let all = hash(Vec::from_iter(
        list.iter().filter(|record| record.extra().key.is_some()).map(|record| (record.extra().key, pieces_of(record))),
    ));
    let describe = |(place, record): (usize, &Node)| {
        let pieces = pieces_of(record);
        let key = record.extra().key;
        let links: Vec<_> = record.subtree().filter(|node| node.has(flag::HREF)).map(|link| link.extra().key).collect();
        let neighbours = [place.wrapping_sub(1), place + 1].map(|place| heads.get(place));
        let described = Record {
            key,
            is_key_positional: key.is_some_and(|key| (place..=place + 1).contains(&(key as usize))),
            list: all,
            whole: hash((&pieces, &links)),
            pieces,
            head: heads[place].map(|head| hash((head, links.first(), neighbours))),
            telling: words[place].iter().copied().filter(is_telling).map(hash).collect(),
        };
        (record.index, Rc::new(described))
    };
    list.iter().enumerate().map(describe).collect()
}
