/**
 * Markdown, drawn from the lexer's tokens and never through HTML. Tags stay text, an image is
 * not loaded, a link shows where it leads, and nothing becomes a heading or a control of the page.
 */
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { Code, Text } from "./Text.tsx";

/** Long text and long blanks can take the lexer quadratic time, so they are shown as written. */
const MAX_CHARS = 32_000;
const LONG_BLANK = /\s{200}/;
const MAX_DEPTH = 16;

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', nbsp: "\u00a0" };
const decode = (text: string) =>
  text.replaceAll(/&(amp|lt|gt|quot|nbsp);/g, (whole, name: string) => ENTITIES[name] ?? whole);

function Link({ token, children }: { token: Tokens.Link; children: ComponentChildren }) {
  const target = URL.canParse(token.href) ? new URL(token.href) : undefined;
  if (!target || !/^https?:$/.test(target.protocol) || target.origin === location.origin) {
    return <Text>{token.raw}</Text>;
  }
  return (
    <>
      <a href={target.href} target="_blank" rel="noopener noreferrer">
        {children}
      </a>
      {!`${token.text}/`.startsWith(`${target.origin}/`) && (
        <span class="muted"> ({target.host})</span>
      )}
    </>
  );
}

function draw(token: MarkedToken, depth: number): ComponentChildren {
  const inner = (tokens: Token[]) => tokens.map((each) => draw(each as MarkedToken, depth + 1));
  if (depth > MAX_DEPTH) return <Text>{token.raw}</Text>;
  switch (token.type) {
    case "space":
      return null;
    case "paragraph":
      return <p>{inner(token.tokens)}</p>;
    case "heading":
      return <p class="title">{inner(token.tokens)}</p>;
    case "blockquote":
      return <blockquote>{inner(token.tokens)}</blockquote>;
    case "code":
      return <Code>{token.text}</Code>;
    case "hr":
      return <hr />;
    case "br":
      return <br />;
    case "strong":
      return <strong>{inner(token.tokens)}</strong>;
    case "em":
      return <em>{inner(token.tokens)}</em>;
    case "del":
      return <del>{inner(token.tokens)}</del>;
    case "codespan":
      return (
        <code>
          <Text exact>{token.text}</Text>
        </code>
      );
    case "link":
      return <Link token={token}>{inner(token.tokens)}</Link>;
    case "list": {
      const items = token.items.map((item) => <li>{inner(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return (
        <table>
          <thead>
            <tr>
              {token.header.map((cell) => (
                <th>{inner(cell.tokens)}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {token.rows.map((row) => (
              <tr>
                {row.map((cell) => (
                  <td>{inner(cell.tokens)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      );
    case "text":
      return token.tokens ? inner(token.tokens) : <Text>{decode(token.text)}</Text>;
    case "escape":
      return token.text;
    default:
      return (
        <span class="verbatim">
          <Text>{token.raw}</Text>
        </span>
      );
  }
}

function render(text: string): ComponentChildren {
  try {
    if (text.length <= MAX_CHARS && !LONG_BLANK.test(text)) {
      const tokens = new Lexer({ gfm: true, breaks: true }).lex(text);
      return tokens.map((token) => draw(token as MarkedToken, 0));
    }
  } catch {
    // Nesting that overflows the lexer's stack is shown as it was written.
  }
  return (
    <p class="verbatim">
      <Text>{text}</Text>
    </p>
  );
}

export function Markdown({ children }: { children: string }) {
  return <div class="markdown">{useMemo(() => render(children), [children])}</div>;
}
