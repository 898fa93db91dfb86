//! What the three levels share.

pub mod checks;
#[cfg(any(feature = "level2", feature = "level3"))]
pub mod room;
pub mod simd;
pub mod split;
#[cfg(all(test, any(feature = "level2", feature = "level3")))]
pub mod testing;

/// Evaluates `$body`, a `Result`, with `$T` naming the Rust type of `$element`.
///
/// It must be one of those listed, or a `Field` or a `Float` as asked. Any other is refused.
macro_rules! with_type {
    ($element:expr, $T:ident in [$($name:ident)+] => $body:expr) => {
        match $element {
            $($crate::ElementType::$name => {
                type $T = with_type!(@ $name);
                $body
            })+
            other => $crate::common::checks::unsupported(&[$crate::enums::DataType::of(other)]),
        }
    };
    ($element:expr, $T:ident: Field => $body:expr) => {
        with_type!($element, $T in [F32 F64 C32 C64] => $body)
    };
    ($element:expr, $T:ident: Float => $body:expr) => {
        with_type!($element, $T in [F16 Bf16 F32 F64 C32 C64] => $body)
    };
    (@ F16) => { $crate::f16 };
    (@ Bf16) => { $crate::bf16 };
    (@ F32) => { f32 };
    (@ F64) => { f64 };
    (@ C32) => { $crate::Complex32 };
    (@ C64) => { $crate::Complex64 };
}
