import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useCommand } from "../../live/command.ts";
import { type Transcript, useTranscript, type Window } from "../../live/transcript.ts";
import { Icon } from "../../ui/Icon.tsx";
import { SessionLink } from "../../ui/links.tsx";
import { Empty, Loaded, Problem } from "../../ui/states.tsx";
import { type Block, blocks } from "./blocks.ts";
import { BlockView } from "./BlockView.tsx";

const FIRST_PAGE = 100;
const PAGE = 500;
const NEAR_END_PX = 40;

export function Earlier({ transcript, onClick }: { transcript: Transcript; onClick?: () => void }) {
  const command = useCommand();
  const read = () => {
    onClick?.();
    void command.run("", () => transcript.readEarlier());
  };
  return (
    <div class="more">
      <button aria-disabled={command.busy} aria-busy={command.busy} onClick={read}>
        Load earlier
      </button>
      <Problem>{command.problem}</Problem>
    </div>
  );
}

function Item({ block, speaker }: { block: Block; speaker?: string }) {
  const { entry, text, result, decision, over, lost, cut, repeats } = block;
  // Blocks are made anew for each frame, and most have not changed.
  const view = useMemo(
    () => <BlockView block={block} />,
    [entry, text, result, decision, over, repeats],
  );
  return (
    <li class={lost ? "lost" : undefined}>
      {speaker && (
        <p class="speaker">
          <SessionLink name={speaker} />
        </p>
      )}
      {view}
      {lost && <p class="muted small">From a turn that was lost.</p>}
      {cut && <p class="muted small">Part of this was dropped to fit a limit.</p>}
    </li>
  );
}

function Entries({
  transcript,
  window,
  tree,
}: {
  transcript: Transcript;
  window: Window;
  tree: boolean;
}) {
  const scroller = useRef<HTMLDivElement>(null);
  /** The distance from the end to keep when earlier entries arrive. */
  const anchor = useRef<number>(undefined);
  const lastTop = useRef(0);
  const [away, setAway] = useState(false);
  const shown = useMemo(() => blocks(window.entries), [window]);

  function follow(atEnd: boolean) {
    transcript.atEnd = atEnd;
    setAway(!atEnd);
  }
  const keepAtEnd = () => {
    const box = scroller.current;
    // An approval must not move while someone reads or answers it.
    if (!box || box.querySelector(".ask.open:is(:hover, :focus-within)")) return;
    if (transcript.atEnd) box.scrollTop = box.scrollHeight;
  };
  useLayoutEffect(keepAtEnd, [window]);
  useEffect(() => {
    const observer = new ResizeObserver(keepAtEnd);
    const box = scroller.current;
    for (const element of box ? [box, ...box.children] : []) observer.observe(element);
    return () => observer.disconnect();
  }, [transcript]);
  useLayoutEffect(() => {
    const box = scroller.current;
    if (box && anchor.current !== undefined) box.scrollTop = box.scrollHeight - anchor.current;
    anchor.current = undefined;
  }, [window.entries[0]]);

  function scrolled({ scrollTop, scrollHeight, clientHeight }: HTMLElement) {
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) follow(true);
    else if (scrollTop < lastTop.current) follow(false);
    lastTop.current = scrollTop;
  }
  function holdPlace() {
    const box = scroller.current;
    if (box) anchor.current = box.scrollHeight - box.scrollTop;
  }
  /** A fold that a reader opens must stay where it is. */
  function clicked({ target }: Event) {
    const box = scroller.current;
    if (!box || !(target instanceof Element) || !target.closest("summary")) return;
    follow(false);
    setTimeout(() => scrolled(box), 100);
  }

  return (
    <div class="reader">
      <div
        class="scroller"
        ref={scroller}
        role="region"
        aria-label="Transcript"
        tabIndex={0}
        onScroll={(event) => scrolled(event.currentTarget)}
        onClick={clicked}
      >
        <div class="column">
          {window.hasEarlier && <Earlier transcript={transcript} onClick={holdPlace} />}
          <ol class="entries">
            {shown.map((block, index) => {
              const { session, position } = block.entry;
              const isNewSpeaker = tree && session !== shown[index - 1]?.entry.session;
              return (
                <Item key={position} block={block} speaker={isNewSpeaker ? session : undefined} />
              );
            })}
          </ol>
          {!shown.length && <Empty icon="messages" title="Nothing has been said yet" />}
        </div>
      </div>
      {away && (
        <button
          class="latest"
          onClick={() => {
            follow(true);
            keepAtEnd();
          }}
        >
          <Icon name="down" /> Latest
        </button>
      )}
    </div>
  );
}

export function TranscriptView({ name, tree }: { name: string; tree: boolean }) {
  const transcript = useTranscript(name, { tree, firstPageSize: FIRST_PAGE, pageSize: PAGE });
  return (
    <Loaded query={transcript.state.value}>
      {(window) => <Entries transcript={transcript} window={window} tree={tree} />}
    </Loaded>
  );
}
