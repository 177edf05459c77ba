//! Macros that add the derives for the wire, the flags and the schema to a plain definition.

/// A command's parameters. `#[arg]` goes to clap when it is built in. `#[command(flatten)]` also flattens the JSON.
macro_rules! params {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident {$(
            $(#[doc = $field_doc:literal])*
            $(#[serde($($serde:tt)*)])?
            $(#[arg($($arg:tt)*)])?
            $(#[command($flatten:ident)])?
            pub $field:ident: $type:ty,
        )*}
    )*) => {$(
        $(#[$meta])*
        #[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "cli", derive(clap::Args, schemars::JsonSchema))]
        pub struct $name {$(
            $(#[doc = $field_doc])*
            $(#[serde($($serde)*)])?
            $(#[cfg_attr(feature = "cli", arg($($arg)*))])?
            $(#[serde($flatten)] #[cfg_attr(feature = "cli", command($flatten))])?
            pub $field: $type,
        )*}
    )*};
}

/// Results, and the types inside them.
macro_rules! data {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
        $item
    )*};
}

/// One of a few words, spelled the same as a flag's value and in JSON.
macro_rules! words {
    ($($(#[$meta:meta])* pub enum $name:ident { $($variant:ident = $word:literal),* $(,)? })*) => {$(
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "cli", derive(clap::ValueEnum, schemars::JsonSchema))]
        pub enum $name {$(
            #[serde(rename = $word)]
            #[cfg_attr(feature = "cli", value(name = $word))]
            $variant,
        )*}

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(match self { $(Self::$variant => $word),* })
            }
        }
    )*};
}

/// Gives a type with `FromStr` and `Display` its JSON form: a string.
macro_rules! as_string {
    ($($name:ident),*) => {$(
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        #[cfg(feature = "cli")]
        impl schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }
            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                String::json_schema(generator)
            }
        }
    )*};
}
