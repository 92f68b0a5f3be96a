import jade.content.onto.basic.Action;
import jade.content.onto.basic.Result;
import jade.core.Agent;
import jade.domain.DFService;
import jade.domain.FIPAAgentManagement.*;
import jade.lang.acl.ACLMessage;
import jade.lang.acl.MessageTemplate;
import jade.proto.AchieveREResponder;
import jade.proto.ContractNetResponder;

/** Quotes and sells books at the price in its argument, with JADE's own responders. */
public class Seller extends Agent {
    protected void setup() {
        double euros = Double.parseDouble((String) getArguments()[0]);
        Bookshop.teach(this);
        addBehaviour(new AchieveREResponder(this, MessageTemplate.MatchProtocol("fipa-request")) {
            protected ACLMessage handleRequest(ACLMessage request) {
                ACLMessage reply = request.createReply(ACLMessage.AGREE);
                if (title(request).isEmpty()) {
                    reply.setPerformative(ACLMessage.REFUSE);
                    reply.setContent("which book?");
                }
                return reply;
            }

            protected ACLMessage prepareResultNotification(ACLMessage request, ACLMessage agree)
                    throws FailureException {
                Bookshop.Price price = new Bookshop.Price();
                price.setEuros(euros);
                return result(request, price);
            }
        });
        addBehaviour(new ContractNetResponder(
                this, ContractNetResponder.createMessageTemplate("fipa-contract-net")) {
            protected ACLMessage handleCfp(ACLMessage cfp) {
                ACLMessage offer = cfp.createReply(ACLMessage.PROPOSE);
                offer.setContent("((price :euros " + euros + "))");
                return offer;
            }

            protected ACLMessage handleAcceptProposal(
                    ACLMessage cfp, ACLMessage offer, ACLMessage accept) throws FailureException {
                return result(accept, "sold by " + getLocalName());
            }

            protected void handleRejectProposal(ACLMessage cfp, ACLMessage offer, ACLMessage no) {
                ACLMessage note = new ACLMessage(ACLMessage.INFORM);
                note.addReceiver(cfp.getSender());
                note.setContent(getLocalName() + " lost");
                send(note);
            }
        });
        try {
            DFService.register(this, Driver.entry(getAID(), "books"));
        } catch (Exception error) {
            throw new IllegalStateException(error);
        }
        System.out.println("started " + getLocalName());
    }

    private Action action(ACLMessage message) throws Exception {
        Object content = getContentManager().extractContent(message);
        if (content instanceof jade.content.ContentElementList) {
            content = ((jade.content.ContentElementList) content).get(0);
        }
        return (Action) content;
    }

    private String title(ACLMessage request) {
        try {
            return ((Bookshop.Quote) action(request).getAction()).getTitle();
        } catch (Exception error) {
            throw new IllegalStateException(error);
        }
    }

    private ACLMessage result(ACLMessage asked, Object value) throws FailureException {
        try {
            ACLMessage reply = asked.createReply(ACLMessage.INFORM);
            getContentManager().fillContent(reply, new Result(action(asked), value));
            return reply;
        } catch (Exception error) {
            throw new FailureException(error.toString());
        }
    }
}
