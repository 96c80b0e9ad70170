//! The predicates of `--where`, reduced to a few kinds of test.

use std::cmp::Ordering;

use sqlparser::ast::{self, BinaryOperator, DataType, Expr, InTarget, UnaryOperator};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::HiveSql;
use crate::limits::{MAX_NESTING, exceeded};
use crate::{Error, Result};

/// The stack that parsing takes, whatever the length of the text.
const STACK: usize = 4 << 20;
const STACK_PER_CHARACTER: usize = 64;

/// A condition on a row, in SQL's logic of true, false and NULL.
#[derive(Clone, Debug, PartialEq)]
pub enum Predicate {
    /// `AND`.
    All(Vec<Predicate>),
    /// `OR`.
    Any(Vec<Predicate>),
    /// `NOT`.
    Not(Box<Predicate>),
    /// Holds where the first operand stands in one of these relations to the second.
    Compare(Operand, &'static [Ordering], Operand),
    /// `IN`.
    In(ColumnPath, Vec<Constant>),
    /// `LIKE`. In the pattern, a backslash makes the next character literal.
    Like {
        /// The column.
        column: ColumnPath,
        /// The pattern.
        pattern: String,
        /// Whether it is `ILIKE`.
        any_case: bool,
    },
    /// `IS NULL`.
    IsNull(Operand),
}

/// A column's name, then those of the struct fields below it.
pub type ColumnPath = Vec<String>;

/// One side of a comparison.
#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// A column, or a field of one.
    Column(ColumnPath),
    /// A constant.
    Constant(Constant),
}

/// A constant as it was written. It gets its value from the column that it meets.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    /// `NULL`.
    Null,
    /// `TRUE` or `FALSE`.
    Boolean(bool),
    /// Such as `-1.5`.
    Number(String),
    /// Such as `'abc'`.
    String(String),
    /// The text of `DATE '…'` or `TIMESTAMP '…'`.
    Moment(String),
}

const EQUAL: &[Ordering] = &[Ordering::Equal];
const AT_LEAST: &[Ordering] = &[Ordering::Equal, Ordering::Greater];
const AT_MOST: &[Ordering] = &[Ordering::Less, Ordering::Equal];

impl Predicate {
    /// Reads what follows `WHERE`.
    ///
    /// ```
    /// use lakediff::syntax::Predicate;
    ///
    /// let range = Predicate::parse("`a b` BETWEEN 1 AND 5")?;
    /// assert_eq!(range, Predicate::parse("`a b` >= 1 AND `a b` <= 5")?);
    /// assert!(Predicate::parse("upper(name) = 'A'").is_err());
    /// # Ok::<(), lakediff::Error>(())
    /// ```
    pub fn parse(text: &str) -> Result<Self> {
        // The library drops `a OR b OR …` by recursion, a few frames for each term.
        let stack = STACK + text.len() * STACK_PER_CHARACTER;
        stacker::maybe_grow(stack, stack, || Self::parse_on_this_stack(text))
    }

    fn parse_on_this_stack(text: &str) -> Result<Self> {
        let mut parser = HiveSql::parser(text)?.with_recursion_limit(2 * MAX_NESTING + 10);
        check_nesting(&parser)?;
        let expression = parser.parse_expr().map_err(|error| match error {
            ParserError::RecursionLimitExceeded => too_deep(),
            other => Error::usage(other),
        })?;
        match parser.next_token().token {
            Token::EOF => condition(expression),
            token => Err(Error::usage(format!(
                "expected AND, OR or the end, found `{token}`"
            ))),
        }
    }

    fn negated_if(self, negated: bool) -> Self {
        match negated {
            true => Self::Not(Box::new(self)),
            false => self,
        }
    }
}

/// Looks at the tokens, since the library does not count the levels of `a + b + …`, and at its own
/// limit may read `NOT` as a name and then report another fault.
fn check_nesting(parser: &Parser) -> Result<()> {
    let (mut parentheses, mut in_term) = (0usize, 0);
    for index in 0.. {
        match &parser.token_at(index).token {
            Token::EOF => break,
            Token::LParen => parentheses += 1,
            Token::RParen => parentheses = parentheses.saturating_sub(1),
            Token::Word(word) if matches!(word.keyword, Keyword::AND | Keyword::OR) => in_term = 0,
            Token::Comma => in_term = 0,
            Token::Whitespace(_) => {}
            _ => in_term += 1,
        }
        // The longest term that can be bound compares two paths of a name and a dot for each level.
        if parentheses > MAX_NESTING || in_term > 5 * MAX_NESTING {
            return Err(too_deep());
        }
    }
    Ok(())
}

fn too_deep() -> Error {
    exceeded("the nesting of parentheses and operators", MAX_NESTING)
}

fn condition(expression: Expr) -> Result<Predicate> {
    use BinaryOperator::{And, Or};
    Ok(match expression {
        Expr::Nested(inner) => condition(*inner)?,
        Expr::BinaryOp { op: And, .. } => Predicate::All(chain(expression, &And)?),
        Expr::BinaryOp { op: Or, .. } => Predicate::Any(chain(expression, &Or)?),
        Expr::BinaryOp { left, op, right } => comparison(*left, &op, *right)?,
        Expr::UnaryOp {
            op: UnaryOperator::Not | UnaryOperator::BangNot,
            expr,
        } => condition(*expr)?.negated_if(true),
        Expr::IsNull(inner) => Predicate::IsNull(operand(*inner)?),
        Expr::IsNotNull(inner) => Predicate::IsNull(operand(*inner)?).negated_if(true),
        Expr::IsNotDistinctFrom(left, right) => same(operand(*left)?, operand(*right)?),
        Expr::IsDistinctFrom(left, right) => {
            same(operand(*left)?, operand(*right)?).negated_if(true)
        }
        Expr::Between {
            expr,
            negated,
            low,
            high,
        } => {
            let subject = operand(*expr)?;
            let low = Predicate::Compare(subject.clone(), AT_LEAST, operand(*low)?);
            let high = Predicate::Compare(subject, AT_MOST, operand(*high)?);
            Predicate::All(vec![low, high]).negated_if(negated)
        }
        Expr::In {
            expr,
            target: InTarget::List(items),
            negated,
            ..
        } => {
            let items = items.into_iter().map(literal).collect::<Result<_>>()?;
            Predicate::In(column(*expr)?, items).negated_if(negated)
        }
        Expr::Like {
            negated,
            any: false,
            expr,
            pattern,
            escape_char,
        } => like(*expr, *pattern, escape_char, false)?.negated_if(negated),
        Expr::ILike {
            negated,
            any: false,
            expr,
            pattern,
            escape_char,
        } => like(*expr, *pattern, escape_char, true)?.negated_if(negated),
        flag => {
            let truth = Operand::Constant(Constant::Boolean(true));
            Predicate::Compare(operand(flag)?, EQUAL, truth)
        }
    })
}

/// The terms of `a OR b OR c`. A loop finds them, since a generated predicate can have thousands.
fn chain(mut expression: Expr, joint: &BinaryOperator) -> Result<Vec<Predicate>> {
    let mut terms = Vec::new();
    loop {
        match expression {
            Expr::BinaryOp { left, op, right } if op == *joint => {
                terms.push(*right);
                expression = *left;
            }
            first => {
                terms.push(first);
                return terms.into_iter().rev().map(condition).collect();
            }
        }
    }
}

fn comparison(left: Expr, operator: &BinaryOperator, right: Expr) -> Result<Predicate> {
    let relations = match operator {
        BinaryOperator::Eq => EQUAL,
        BinaryOperator::NotEq => &[Ordering::Less, Ordering::Greater],
        BinaryOperator::Lt => &[Ordering::Less],
        BinaryOperator::LtEq => AT_MOST,
        BinaryOperator::Gt => &[Ordering::Greater],
        BinaryOperator::GtEq => AT_LEAST,
        BinaryOperator::Spaceship => return Ok(same(operand(left)?, operand(right)?)),
        other => return Err(unsupported(other)),
    };
    Ok(Predicate::Compare(
        operand(left)?,
        relations,
        operand(right)?,
    ))
}

/// `<=>`, which is never NULL.
fn same(left: Operand, right: Operand) -> Predicate {
    let nulls = vec![
        Predicate::IsNull(left.clone()),
        Predicate::IsNull(right.clone()),
    ];
    let neither = Predicate::Any(nulls.clone()).negated_if(true);
    let equal = Predicate::All(vec![neither, Predicate::Compare(left, EQUAL, right)]);
    Predicate::Any(vec![Predicate::All(nulls), equal])
}

fn like(
    subject: Expr,
    pattern: Expr,
    escape: Option<Box<Expr>>,
    any_case: bool,
) -> Result<Predicate> {
    let escape = escape.map_or(Ok("\\".to_owned()), |escape| string(*escape))?;
    let escape: char = escape
        .parse()
        .map_err(|_| Error::usage("ESCAPE takes one character"))?;
    let (written, mut pattern) = (string(pattern)?, String::new());
    let mut characters = written.chars();
    while let Some(character) = characters.next() {
        match character {
            _ if character == escape => pattern.extend(['\\', characters.next().unwrap_or(escape)]),
            '\\' => pattern.push_str(r"\\"),
            _ => pattern.push(character),
        }
    }
    Ok(Predicate::Like {
        column: column(subject)?,
        pattern,
        any_case,
    })
}

fn operand(expression: Expr) -> Result<Operand> {
    match expression {
        Expr::Nested(inner) => operand(*inner),
        Expr::Identifier(_) | Expr::CompoundIdentifier(_) => {
            column(expression).map(Operand::Column)
        }
        _ => literal(expression).map(Operand::Constant),
    }
}

fn column(expression: Expr) -> Result<ColumnPath> {
    match expression {
        Expr::Identifier(name) => Ok(vec![name.value]),
        Expr::CompoundIdentifier(names) => Ok(names.into_iter().map(|name| name.value).collect()),
        other => Err(Error::usage(format!("expected a column, found `{other}`"))),
    }
}

fn string(expression: Expr) -> Result<String> {
    match literal(expression)? {
        Constant::String(text) => Ok(text),
        _ => Err(Error::usage("LIKE takes a pattern in quotes")),
    }
}

fn literal(expression: Expr) -> Result<Constant> {
    constant(&expression).ok_or_else(|| unsupported(expression))
}

fn constant(expression: &Expr) -> Option<Constant> {
    match expression {
        Expr::Value(value) => match &value.value {
            ast::Value::Null => Some(Constant::Null),
            ast::Value::Boolean(truth) => Some(Constant::Boolean(*truth)),
            ast::Value::Number(digits, _) => Some(Constant::Number(digits.clone())),
            ast::Value::SingleQuotedString(text) => Some(Constant::String(text.clone())),
            _ => None,
        },
        Expr::UnaryOp {
            op: sign @ (UnaryOperator::Minus | UnaryOperator::Plus),
            expr,
        } => match constant(expr) {
            Some(Constant::Number(digits)) => Some(Constant::Number(format!("{sign}{digits}"))),
            _ => None,
        },
        Expr::TypedString(typed) => match typed.data_type {
            DataType::Date | DataType::Timestamp(..) | DataType::TimestampNtz(_) => {
                typed.value.clone().into_string().map(Constant::Moment)
            }
            _ => None,
        },
        _ => None,
    }
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    let what = what.to_string();
    Error::usage(format!(
        "`{what:.200}` is not supported: compare columns and constants with =, <>, <, >, IN, BETWEEN, \
         LIKE and IS NULL, and put text and dates in quotes"
    ))
}
