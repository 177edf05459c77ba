//! Whether what a field or a URL parameter is called shows it to hold a secret.

const WORDS: &str = "pass pwd pin otp totp mfa 2fa cvv cvv2 cvc csc ccnum";
/// Found inside words, and across them.
const PARTS: &str = "password passwd passcode passphrase onetimecode verificationcode securitycode authcode \
    authenticationcode smscode recoverycode backupcode ccnumber cardnum creditcard \
    passwort motdepasse contraseña bestätigungscode sicherheitscode einmalcode codedevérification códigodeverificación \
    密码 验证码 校验码 动态码 卡号 密碼 驗證碼 パスワード 確認コード 認証コード 비밀번호 인증번호 인증코드 카드번호";
/// Beside the word "code", these tell of a code that proves who somebody is.
const PROOFS: &str = "digit digits sent texted emailed email sms received verification verify authenticator \
    confirmation login access factor";
/// And these tell of another kind.
const OTHER_CODES: &str = "zip postal post promo coupon discount voucher referral country area dial sort product \
    tracking booking swift tax";
/// A page keeps these in hidden fields.
const TOKENS: &str = "token secret csrf xsrf apikey";
/// A value under one of these is a login only if it looks like one.
const LOGIN_WORDS: &str =
    "auth authorization cookie credential credentials jwt session sessionid sid sig signature ticket";
const LOGIN_PARTS: &str = "accesskey privatekey sessid";
/// Beside these, a token is a place in a list or a count.
const OTHER_TOKENS: &str = "page next prev previous continuation cursor sync tokens";
/// Unless it is beside one of these too.
const SURE_TOKENS: &str = "access auth refresh secret csrf xsrf";
/// A name that ends in one of these only speaks of a secret.
const ATTRIBUTES: &str = "type url uri endpoint name count limit expiry expires at in length enabled required";

/// What the name of a header, a parameter or a body's field says of its value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Clue {
    Password,
    Token,
    Weak,
}

/// In lower case. `userPin` is two.
fn words_of(clues: &str) -> String {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in clues.chars() {
        if !c.is_alphanumeric() || (after_lower && c.is_uppercase()) {
            spaced.push(' ');
        }
        after_lower = c.is_lowercase();
        spaced.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()));
    }
    spaced
}

fn has_part(words: &str, parts: &str) -> bool {
    let joined = words.replace(' ', "");
    parts.split(' ').any(|part| joined.contains(part))
}

pub fn names_secret(clues: &str) -> bool {
    let words = words_of(clues);
    let has_word = |list: &str| {
        let is_listed = |word| list.split(' ').any(|listed| listed == word);
        words
            .split_whitespace()
            .any(|word| is_listed(word) || is_listed(word.trim_end_matches(|c: char| c.is_ascii_digit())))
    };
    has_word(WORDS) || has_part(&words, PARTS) || (has_word("code") && has_word(PROOFS) && !has_word(OTHER_CODES))
}

pub fn names_token(clues: &str) -> bool {
    has_part(&words_of(clues), TOKENS)
}

pub fn clue_of(name: &str) -> Option<Clue> {
    let words = words_of(name);
    let is_in = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    let has_word = |list| words.split_whitespace().any(|word| is_in(list, word));
    match () {
        () if is_in(ATTRIBUTES, words.split_whitespace().last()?) => None,
        () if names_secret(name) => Some(Clue::Password),
        () if has_part(&words, TOKENS) => (!has_word(OTHER_TOKENS) || has_word(SURE_TOKENS)).then_some(Clue::Token),
        () => (has_word(LOGIN_WORDS) || has_part(&words, LOGIN_PARTS)).then_some(Clue::Weak),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields() {
        for clues in [
            "new-password",
            "one-time-code",
            "cc-csc",
            "userPin",
            "otp_3",
            "otp1",
            "Card number",
            "短信验证码",
            "Enter the 6-digit code we sent you",
            "Code from your authenticator app",
        ] {
            assert!(names_secret(clues), "{clues}");
        }
        for clues in
            ["shipping", "passenger", "postal-code", "spinner", "cc-name", "Compass", "5-digit ZIP code", "Source code"]
        {
            assert!(!names_secret(clues), "{clues}");
        }
    }
}
