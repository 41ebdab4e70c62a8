// The messages by which Home Assistant's MQTT discovery learns of a terminal.
import { VERSION } from '../../../src/util/package.js';
import { EVENT_NAMES } from '../events.js';

export interface Topics {
  readonly event: string;
  readonly availability: string;
}

/** By topic. `name` has only the characters that discovery allows in an id. */
export function discoveryMessages(name: string, topics: Topics): Record<string, object> {
  const id = `veingraph_${name}`;
  const device = { identifiers: [id], name, manufacturer: 'veingraph', model: 'Terminal', sw_version: VERSION };
  return {
    [`homeassistant/event/${id}/config`]: {
      name: 'Events',
      unique_id: `${id}_events`,
      state_topic: topics.event,
      event_types: EVENT_NAMES,
      availability_topic: topics.availability,
      device,
    },
    // An entity shows its last event again when it becomes available. A trigger has no state, so doors use this.
    [`homeassistant/device_automation/${id}/match/config`]: {
      automation_type: 'trigger',
      topic: topics.event,
      type: 'matched',
      subtype: 'hand',
      // A subscriber that has stalled reads what was sent long ago.
      value_template:
        "{{ value_json.event if as_timestamp(value_json.get('expires'), 0) > as_timestamp(now()) else 'expired' }}",
      payload: 'match',
      device,
    },
  };
}
