//! Input as DevTools takes it.

use bsk_api::{
    Modifiers,
    act::{Button, Position},
};
use bsk_driver::{DragStep, Input, Mouse, Stroke};
use serde_json::value::RawValue;

use crate::{
    cdp,
    target::{Message, Scales},
};

pub fn message(input: Input, scales: &Scales, is_mac: bool) -> Message {
    let scaled = |at: Position| (at.x * scales.place, at.y * scales.place);
    match input {
        Input::Text(text) => cdp::InsertText { text }.into(),
        Input::KeyDown(stroke) => key_down(&stroke, is_mac).into(),
        Input::KeyUp(stroke) => {
            let own = stroke.key.parse::<Modifiers>().unwrap_or_default();
            cdp::DispatchKey { modifiers: stroke.modifiers.0 & !own.0, ..key(&stroke, "keyUp") }.into()
        }
        Input::Mouse(action, at, Modifiers(modifiers)) => {
            let (x, y) = scaled(at);
            cdp::DispatchMouse { x, y, modifiers, ..mouse(action, scales.wheel) }.into()
        }
        Input::Drag(step, at, data) => {
            let r#type = match step {
                DragStep::Enter => "dragEnter",
                DragStep::Over => "dragOver",
                DragStep::Drop => "drop",
                DragStep::Cancel => "dragCancel",
            };
            let (x, y) = scaled(at);
            cdp::DispatchDrag { r#type, x, y, data: RawValue::from_string(data.0).unwrap_or_default() }.into()
        }
    }
}

fn mouse(action: Mouse, wheel: f64) -> cdp::DispatchMouse {
    let plain = |r#type| cdp::DispatchMouse { r#type, ..Default::default() };
    let with = |r#type, button, buttons, click_count| {
        let (button, buttons, force) = (Some(button), Some(buttons), Some(0.5));
        cdp::DispatchMouse { button, buttons, force, click_count, ..plain(r#type) }
    };
    match action {
        Mouse::Move => plain("mouseMoved"),
        Mouse::Pull => with("mouseMoved", Button::Left, 1, None),
        Mouse::Press(button @ Button::Left, count) => with("mousePressed", button, 1, Some(count)),
        Mouse::Press(button @ Button::Right, count) => with("mousePressed", button, 2, Some(count)),
        Mouse::Press(button @ Button::Middle, count) => with("mousePressed", button, 4, Some(count)),
        Mouse::Release(button, count) => with("mouseReleased", button, 0, Some(count)),
        Mouse::Wheel(x, y) => {
            cdp::DispatchMouse { delta_x: Some(x * wheel), delta_y: Some(y * wheel), ..plain("mouseWheel") }
        }
    }
}

fn key(stroke: &Stroke, r#type: &'static str) -> cdp::DispatchKey {
    let Stroke { key, code, key_code, modifiers: Modifiers(modifiers) } = stroke.clone();
    // Chrome knows its clipboard shortcuts by the key code. Without one, it leaves the system's clipboard alone.
    let windows_virtual_key_code = if stroke.clipboard_use().is_some() { 0 } else { key_code };
    let is_left = code.ends_with("Left") && key_code > 15 && code != key && key.len() > 1;
    let location = if code.starts_with("Numpad") { 3 } else { u8::from(is_left) };
    cdp::DispatchKey { r#type, key, code, windows_virtual_key_code, modifiers, location, text: None, commands: None }
}

fn key_down(stroke: &Stroke, is_mac: bool) -> cdp::DispatchKey {
    let text = match stroke.key.as_str() {
        _ if stroke.is_command() || stroke.modifiers.has(Modifiers::ALT) => None,
        "Enter" => Some("\r".into()),
        key => (key.chars().count() == 1).then(|| key.into()),
    };
    let event = key(stroke, if text.is_some() { "keyDown" } else { "rawKeyDown" });
    cdp::DispatchKey { text, commands: editing_command(stroke, is_mac).map(|command| vec![command]), ..event }
}

/// On macOS the system, not the page's process, turns shortcuts into editing commands, so they are named here.
/// Shortcuts with Meta get theirs everywhere, and so do select-all and undo with Ctrl on macOS.
fn editing_command(stroke: &Stroke, is_mac: bool) -> Option<String> {
    let (meta, shift) = (stroke.modifiers.has(Modifiers::META), stroke.modifiers.has(Modifiers::SHIFT));
    let by_word = is_mac && stroke.modifiers.has(Modifiers::ALT);
    let motion = |command: &str| format!("{command}{}", if shift { "AndModifySelection" } else { "" });
    Some(match stroke.code.as_str() {
        _ if !meta && !is_mac => return None,
        "KeyA" if stroke.is_command() => "selectAll".into(),
        "KeyZ" if stroke.is_command() => if shift { "redo" } else { "undo" }.into(),
        "KeyY" if stroke.is_command() => "redo".into(),
        "Backspace" if meta => "deleteToBeginningOfLine".into(),
        "Backspace" if by_word => "deleteWordBackward".into(),
        "Delete" if by_word => "deleteWordForward".into(),
        "ArrowLeft" if meta => motion("moveToLeftEndOfLine"),
        "ArrowRight" if meta => motion("moveToRightEndOfLine"),
        "ArrowUp" if meta => motion("moveToBeginningOfDocument"),
        "ArrowDown" if meta => motion("moveToEndOfDocument"),
        "ArrowLeft" if by_word => motion("moveWordLeft"),
        "ArrowRight" if by_word => motion("moveWordRight"),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn macos_gets_its_editing_commands() {
        let command = |chord, is_mac| editing_command(&Stroke::parse(chord, Modifiers::default()).unwrap(), is_mac);
        assert_eq!(command("Alt+Shift+ArrowLeft", true).as_deref(), Some("moveWordLeftAndModifySelection"));
        assert_eq!((command("Ctrl+A", true).as_deref(), command("Ctrl+A", false)), (Some("selectAll"), None));
    }
}
